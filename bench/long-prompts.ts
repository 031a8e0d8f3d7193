/** Prompts of an exact length, which share nothing but their chat template. */

import { at, range } from "../lib/arrays.ts";
import type { Tokenizer } from "../lib/model/tokenizer.ts";
import { randomStream } from "../lib/random.ts";

/** After a space, each is one token. */
const WORDS = "the old ship sailed past a quiet harbor before dawn".split(" ");

/** Each has `tokens` tokens as a user's message, with the template. */
export function longPrompts(
  { encodeChat }: Pick<Tokenizer, "encodeChat">,
  count: number,
  tokens: number,
): string[] {
  const random = randomStream(0);
  const word = (): string => at(WORDS, Math.floor(random() * WORDS.length));
  const length = (words: string[]): number =>
    encodeChat([{ role: "user", content: words.join(" ") }]).length;
  return range(count).map(() => {
    const words = range(tokens).map(word);
    return words.slice(0, tokens - (length(words) - tokens)).join(" ");
  });
}
