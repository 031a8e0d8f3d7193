/** Renders messages as transformers' `apply_chat_template` does. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Template } from "@huggingface/jinja";
import { InputError, messageOf } from "../errors.ts";
import type { TokenizerSettings } from "./tokenizer-settings.ts";

export type Message = { role: string; content: string };

/**
 * Gives the messages' text, ending with the start of the assistant's turn. A
 * model without a usable template fails only when it is asked for a chat.
 */
export function chatRenderer(
  folder: string,
  { chatTemplate, specialTokens }: TokenizerSettings,
): (messages: Message[]) => string {
  const file = join(folder, "chat_template.jinja");
  // Python reads a file with universal newlines.
  const source = existsSync(file)
    ? readFileSync(file, "utf8").replace(/\r\n?/g, "\n")
    : chatTemplate;
  let template: Template | undefined;
  return (messages) => {
    if (source === undefined) {
      throw new InputError(
        `${folder} has no chat template. Use an instruction-tuned model, or add a chat_template.jinja to the model's folder.`,
      );
    }
    try {
      template ??= new Template(source);
      return template.render({
        ...specialTokens,
        messages,
        tools: null,
        documents: null,
        add_generation_prompt: true,
      });
    } catch (error) {
      throw new InputError(
        `The model's chat template failed: ${messageOf(error)}`,
      );
    }
  };
}
