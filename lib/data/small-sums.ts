/** Problems `a op b = ?`: + and - on 1 to 30, never negative, and * on 1 to 12. */

import { range } from "../arrays.ts";
import { deriveSeed, shuffled } from "../random.ts";
import type { RawRow } from "./formats.ts";

const HELD_OUT = 128;

const OPERATIONS = [
  { sign: "+", largest: 30, apply: (a: number, b: number): number => a + b },
  { sign: "-", largest: 30, apply: (a: number, b: number): number => a - b },
  { sign: "*", largest: 12, apply: (a: number, b: number): number => a * b },
];

/** For one seed, each of the 1,509 problems is in exactly one of the splits. */
export function smallSums(split: "train" | "eval", seed: number): RawRow[] {
  const problems = OPERATIONS.flatMap(({ sign, largest, apply }) => {
    const operands = range(largest).map((index) => index + 1);
    return operands.flatMap((a) =>
      operands.map((b) => ({
        prompt: `${a} ${sign} ${b} = ?`,
        gold: apply(a, b),
      })),
    );
  }).filter(({ gold }) => gold >= 0);
  const order = shuffled(problems, deriveSeed(seed, "arithmetic"));
  const chosen =
    split === "eval" ? order.slice(0, HELD_OUT) : order.slice(HELD_OUT);
  return chosen.map((columns, index) => ({
    columns,
    place: `small-sums (${split}), row ${index + 1}`,
  }));
}
