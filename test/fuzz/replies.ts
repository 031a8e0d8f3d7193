/** Replies as a degenerate policy writes them: a phrase in a loop, or nested in itself. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Dice } from "./dice.ts";

const BRACKETS = [
  ["(", ")"],
  ["[", "]"],
  ["{", "}"],
  ["|", "|"],
  ['{"a":', "}"],
  ["\\{", "\\}"],
  ["\\sqrt{", "}"],
  ["\\frac{1}{", "}"],
  ["\\sin(", ")"],
  ["2^{", "}"],
  ["\\boxed{", "}"],
  ["<answer>", "</answer>"],
];

export const asSeeds = (replies: string[]) => () =>
  replies.map((reply) => ({ "reply.txt": reply }));

export const replyIn = (folder: string) =>
  readFileSync(join(folder, "reply.txt"), "utf8");

/** A target's `mutate`, which adds about one of `lengths` characters. */
export function degenerate(words: string[], lengths: number[]) {
  return (bytes: Buffer, dice: Dice) => {
    const reply = String(bytes);
    const length = dice.pick(lengths);
    const often = (text: string) => Math.ceil(length / text.length);
    if (dice.below(4) === 0) {
      const [open, close] = dice.pick(BRACKETS);
      const depth = often(open + close);
      return reply.replace(
        /\d+(?=\D*$)/,
        (last) => open.repeat(depth) + last + close.repeat(depth),
      );
    }
    const phrase = Array.from({ length: 1 + dice.below(3) }, () =>
      dice.pick(words),
    ).join("");
    const at = dice.below(reply.length + 1);
    return reply.slice(0, at) + phrase.repeat(often(phrase)) + reply.slice(at);
  };
}
