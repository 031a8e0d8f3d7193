/**
 * The vocabulary of a GGUF file that is only sampled from: token 7 is spelled `<7>`,
 * and none ends a reply.
 *
 * llama-server decides by a token's text. It streams neither id nor log-prob for one
 * that ends within a character, and stops at any that looks like an end of turn. With
 * these spellings it reports every token, and a stop string can name any id.
 */

import { range } from "../../arrays.ts";
import type { Metadata } from "../../export/gguf/file.ts";

export function spelling(id: number): string {
  return `<${id}>`;
}

export function idVocabulary(size: number): Metadata {
  return {
    // The one kind of tokenizer for which llama.cpp assumes no special tokens.
    "tokenizer.ggml.model": "rwkv",
    "tokenizer.ggml.tokens": range(size).map(spelling),
  };
}
