/** Text to token ids and back, as Python's `tokenizers` gives them. */

import { join } from "node:path";
import { chatRenderer, type Message } from "./chat-template.ts";
import { loadPipeline } from "./tokenizer-pipeline.ts";
import { readTokenizerSettings } from "./tokenizer-settings.ts";

export type { Message };

export interface Tokenizer {
  /** Adds no special tokens. */
  encode(text: string): number[];
  /** The chat template around the messages, up to where the reply starts. */
  encodeChat(messages: Message[]): number[];
  /** A prompt without a template: it has exactly one BOS if the model wants one. */
  encodeRaw(text: string): number[];
  /** A reply's text, without stop ids, special tokens or ids that have no text. */
  decode(ids: number[]): string;
  /** Every id that ends a reply. */
  stopIds: number[];
}

export function loadTokenizer(folder: string): Tokenizer {
  const pipeline = loadPipeline(join(folder, "tokenizer.json"));
  const settings = readTokenizerSettings(folder);
  const renderChat = chatRenderer(folder, settings);
  const idOf = (token: string | undefined): number | undefined =>
    token === undefined ? undefined : pipeline.idOf(token);

  const eos = idOf(settings.specialTokens.eos_token);
  const stops = new Set(settings.eosIds.concat(eos ?? []));
  const bos =
    pipeline.bos ??
    (settings.addBos ? idOf(settings.specialTokens.bos_token) : undefined);

  return {
    encode: pipeline.encode,
    encodeChat: (messages) => pipeline.encode(renderChat(messages)),
    encodeRaw(text): number[] {
      const ids = pipeline.encode(text);
      if (bos === undefined) return ids;
      while (ids[0] === bos) ids.shift();
      return [bos, ...ids];
    },
    decode: (ids) => pipeline.decode(ids.filter((id) => !stops.has(id))),
    stopIds: [...stops],
  };
}
