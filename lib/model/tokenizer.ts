/** Text to token ids and back, as Python's `tokenizers` gives them. */

import { join } from "node:path";
import {
  type ChatOptions,
  chatTemplate,
  type Message,
  type TemplateSettings,
} from "./chat-template.ts";
import { loadPipeline } from "./tokenizer-pipeline.ts";
import { readTokenizerSettings } from "./tokenizer-settings.ts";
import { encodeSupervised, type Supervised } from "./tokenizer-supervised.ts";

export type { ChatOptions, Message, TemplateSettings };

export interface Tokenizer {
  /** Adds no special tokens. */
  encode(text: string): number[];
  /** The template around the messages, by default up to where the reply starts. */
  renderChat(messages: Message[], options?: ChatOptions): string;
  /** `encode` of `renderChat`, which holds any BOS that the model wants. */
  encodeChat(messages: Message[], options?: ChatOptions): number[];
  /** A prompt without a template: it has exactly one BOS if the model wants one. */
  encodeRaw(text: string): number[];
  /** A whole conversation. `replies` masks the assistant's turns and their ends. */
  encodeSupervised(
    messages: Message[],
    on: "replies" | "text",
    options?: ChatOptions,
  ): Supervised;
  /** A reply's text, without stop ids, special tokens or ids that have no text. */
  decode(ids: number[]): string;
  /** The text of every token, special or not. */
  spell(ids: number[]): string;
  /** Every id with which the model ends a reply. */
  stopIds: number[];
  /** The text of each special token. */
  controlTokens: string[];
  /** The same vocabulary under another job's template, at little cost. */
  withTemplate(template: TemplateSettings): Tokenizer;
  /** For a trained model's `chat_template.jinja`. Null if the base's will do. */
  templateSource(): string | null;
}

const FILE = "tokenizer.json";

export function loadTokenizer(
  folder: string,
  template: TemplateSettings = {},
): Tokenizer {
  const { encode, decode, spell, idOf, ...pipeline } = loadPipeline(
    join(folder, FILE),
  );
  const settings = readTokenizerSettings(folder);
  const { eos_token, bos_token } = settings.specialTokens;
  const eos = eos_token === undefined ? undefined : idOf(eos_token);
  const stops = new Set(settings.eosIds.concat(eos ?? []));
  const ends = [...stops].map((id) => spell([id])).filter(Boolean);
  const controlTokens = pipeline.specialIds.map((id) => spell([id]));
  const bos =
    pipeline.bos ??
    (settings.addBos && bos_token !== undefined ? idOf(bos_token) : undefined);
  const bosText = bos === undefined ? undefined : spell([bos]);

  function withTemplate(given: TemplateSettings): Tokenizer {
    const { render, source } = chatTemplate(folder, settings, bosText, given);
    return {
      encode,
      renderChat: render,
      encodeChat: (messages, options) => encode(render(messages, options)),
      encodeRaw(text): number[] {
        const ids = encode(text);
        if (bos === undefined) return ids;
        while (ids[0] === bos) ids.shift();
        return [bos, ...ids];
      },
      encodeSupervised: (...chat) =>
        encodeSupervised({ render, encode, ends }, ...chat),
      decode: (ids) => decode(ids.filter((id) => !stops.has(id))),
      spell,
      stopIds: [...stops],
      controlTokens,
      withTemplate,
      templateSource: source,
    };
  }
  return withTemplate(template);
}

/** `Tokenizer.spell` alone. It reads the file on first use, and keeps no merges. */
export function lazySpeller(folder: string): Tokenizer["spell"] {
  let spell: Tokenizer["spell"] | undefined;
  return (ids) => {
    spell ??= loadPipeline(join(folder, FILE), { merges: false }).spell;
    return spell(ids);
  };
}
