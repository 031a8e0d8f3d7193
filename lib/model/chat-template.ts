/** Renders messages as transformers' `apply_chat_template` does. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { readTextFile } from "../data/lines.ts";
import { causeOf } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { compileJinja } from "./jinja.ts";
import type { TokenizerSettings } from "./tokenizer-settings.ts";

export type Message = {
  role: string;
  content: string;
  /** These four go to the template as they are, under transformers' names. */
  tool_calls?: unknown[];
  tool_call_id?: string;
  name?: string;
  reasoning_content?: string;
};

/** A job's `template`. What is left out is the model's own. */
export interface TemplateSettings {
  text?: string | null;
  path?: string | null;
  arguments?: Record<string, unknown>;
  raw?: boolean;
}

export interface ChatOptions {
  /** Their JSON schemas, as transformers takes them. */
  tools?: unknown[];
  /** End with the start of the assistant's turn. The default is true. */
  generate?: boolean;
}

interface ChatTemplate {
  render(messages: Message[], options?: ChatOptions): string;
  /** Jinja that renders the same with no settings. Null if it is the model's. */
  source(): string | null;
}

export const TEMPLATE_FILE = "chat_template.jinja";
/** Every rollout carries a job's template. */
export const MAX_TEMPLATE_BYTES = 2 ** 17;

/** The texts alone: a blank line after a system message, an end after a reply. */
const RAW = `{%- for message in messages -%}
  {{- message.content -}}
  {%- if message.role == "system" -%}{{- "\\n\\n" -}}{%- endif -%}
  {%- if message.role == "assistant" and eos_token -%}{{- eos_token -}}{%- endif -%}
{%- endfor -%}`;

const ANY_CHAT = [{ role: "user", content: "?" }];

/**
 * `bos` is the text of the token that the model wants first, if it wants one. A
 * model without a usable template fails only when it is asked for a chat.
 */
export function chatTemplate(
  folder: string,
  settings: TokenizerSettings,
  bos: string | undefined,
  given: TemplateSettings,
): ChatTemplate {
  const custom = given.raw ? RAW : inlineTemplate(given).text;
  const source = custom ?? ownTemplate(folder, settings);
  let template: ReturnType<typeof compileJinja> | undefined;

  function render(messages: Message[], options: ChatOptions = {}): string {
    if (source === undefined) {
      throw new InputError(
        `${folder} has no chat template. Use an instruction-tuned model, or set template.path, template.text or template.raw.`,
      );
    }
    try {
      template ??= compileJinja(source);
      return template({
        ...settings.specialTokens,
        tools: null,
        documents: null,
        ...given.arguments,
        ...(options.tools?.length ? { tools: options.tools } : {}),
        messages,
        add_generation_prompt: options.generate ?? true,
      });
    } catch (error) {
      const whose = custom ? "job's" : "model's";
      throw new InputError(
        `The ${whose} chat template failed: ${causeOf(error, "it nests too deeply, or uses a value as one of another kind")}`,
      );
    }
  }

  /** The model's own template knows whether it was trained with a BOS. */
  function withOneBos(text: string): string {
    if (!bos || !(custom || text.startsWith(bos))) return text;
    let start = 0;
    while (text.startsWith(bos, start)) start += bos.length;
    return bos + text.slice(start);
  }

  return {
    render: (messages, options) => withOneBos(render(messages, options)),
    source(): string | null {
      const lines = Object.entries(given.arguments ?? {}).map(
        ([name, value]) =>
          `${unlessGiven(name)}{% set ${name} = ${literal(value)} %}{% endif %}`,
      );
      if (custom && bos && !rendersBos(bos))
        lines.push(`{{ ${literal(bos)} }}`);
      if (source === undefined || !(custom || lines.length > 0)) return null;
      // Jinja would drop a newline that came straight after a block.
      return lines.length > 0 ? `${lines.join("")}{{ "" }}${source}` : source;
    },
  };

  function rendersBos(text: string): boolean {
    try {
      return render(ANY_CHAT).startsWith(text);
    } catch {
      return /bos_token/.test(source ?? "");
    }
  }
}

function unlessGiven(name: string): string {
  return `{% if ${name} is not defined or ${name} is none %}`;
}

/** A `source` in which the job's value of an argument wins over the caller's. */
export function withArgumentFixed(source: string, name: string): string {
  return source.replace(unlessGiven(name), "{% if true %}");
}

/** The one that the model came with, if any. */
export function ownTemplate(
  folder: string,
  settings: TokenizerSettings,
): string | undefined {
  const file = join(folder, TEMPLATE_FILE);
  return existsSync(file)
    ? readTextFile(file, MAX_TEMPLATE_BYTES)
    : settings.chatTemplate;
}

/** The settings with the file's text in place of its path, so they can travel. */
export function inlineTemplate<Settings extends TemplateSettings>(
  settings: Settings,
): Settings {
  const { path } = settings;
  if (!path) return settings;
  const text = readTextFile(path, MAX_TEMPLATE_BYTES);
  if (text.trim() === "") throw new InputError(`${path} is empty.`);
  return { ...settings, text, path: null };
}

/** A JSON value in Jinja, whose null is `none`. */
function literal(value: unknown): string {
  return JSON.stringify(value).replace(/"(?:[^"\\]|\\.)*"|null/g, (found) =>
    found === "null" ? "none" : found,
  );
}
