/** Problems `a op b = ?`: + and - on 1 to 30, never negative, and * on 1 to 12. */

import { z } from "zod";
import { range } from "../arrays.ts";
import { deriveSeed, shuffled } from "../random.ts";
import type { Columns, GeneratorRequest, RowGenerator } from "./define.ts";

const HELD_OUT = 128;

const OPERATIONS = [
  { sign: "+", largest: 30, apply: (a: number, b: number): number => a + b },
  { sign: "-", largest: 30, apply: (a: number, b: number): number => a - b },
  { sign: "*", largest: 12, apply: (a: number, b: number): number => a * b },
];

export const smallSums: RowGenerator = { options: z.strictObject({}), rows };

/** For one seed, each of the 1,509 problems is in exactly one of the splits. */
function rows({ split, seed }: GeneratorRequest<unknown>): Columns[] {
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
  return split === "eval" ? order.slice(0, HELD_OUT) : order.slice(HELD_OUT);
}
