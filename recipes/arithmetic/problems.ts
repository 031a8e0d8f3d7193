/** Integer problems: one operation, a chain worked left to right, or a chain in words. */

import { z } from "zod";
import { range } from "../../lib/arrays.ts";
import type { Columns, RowGenerator } from "../../lib/data/define.ts";
import { type Draws, drawsFor } from "../draws.ts";
import { rowCount } from "../rows.ts";

const OPERATORS = ["+", "-", "*"] as const;

type Operator = (typeof OPERATORS)[number];

interface Chain {
  start: number;
  operations: { operator: Operator; operand: number }[];
}

const MODES = {
  simple: { largest: 99_999, largestFactor: 50, operations: [1, 1] },
  ltr: { largest: 999, largestFactor: 20, operations: [2, 3] },
  word: { largest: 9999, largestFactor: 50, operations: [3, 5] },
} as const;

const size = z.int().min(1).max(1e9);
const length = z.int().min(1).max(100);

const options = z.strictObject({
  mode: z.enum(["simple", "ltr", "word"]).default("ltr"),
  rows: rowCount.default(500),
  largest: size.optional(),
  largestFactor: size.optional(),
  /** The fewest and the most of a chain. */
  operations: z
    .tuple([length, length])
    .refine(([fewest, most]) => fewest <= most, "must be [fewest, most].")
    .optional(),
});

type Options = z.output<typeof options>;

export const problems: RowGenerator<Options> = {
  options,
  *rows({ split, seed, options }): Iterable<Columns> {
    const draws = drawsFor(seed, "arithmetic", split);
    for (let row = 0; row < options.rows; row++) {
      const chain = drawChain(draws, options);
      yield { problem: worded(chain, options.mode), gold: resultOf(chain) };
    }
  },
};

function drawChain(draws: Draws, options: Options): Chain {
  const mode = MODES[options.mode];
  const { largest = mode.largest, largestFactor = mode.largestFactor } =
    options;
  const [fewest, most] = options.operations ?? mode.operations;
  const nonZero = (bound: number): number =>
    draws.integer(-bound, bound) || draws.oneOf([-bound, bound, 1, -1]);
  const operandOf = (operator: Operator): number =>
    nonZero(operator === "*" ? largestFactor : largest);

  if (options.mode === "simple") {
    const operator = draws.oneOf(OPERATORS);
    const start = operandOf(operator);
    return { start, operations: [{ operator, operand: operandOf(operator) }] };
  }
  return {
    start: nonZero(largest),
    operations: range(draws.integer(fewest, most)).map(() => {
      const operator = draws.oneOf(OPERATORS);
      return { operator, operand: operandOf(operator) };
    }),
  };
}

/** As text, since a long chain of products outgrows a double. */
function resultOf({ start, operations }: Chain): string {
  let value = BigInt(start);
  for (const { operator, operand } of operations) {
    if (operator === "*") value *= BigInt(operand);
    else value += BigInt(operator === "+" ? operand : -operand);
  }
  return String(value);
}

const VERBS: Record<Operator, string> = {
  "+": "Add",
  "-": "Subtract",
  "*": "Multiply by",
};

function worded({ start, operations }: Chain, mode: Options["mode"]): string {
  if (mode === "word") {
    const steps = operations.map(
      ({ operator, operand }) => `${VERBS[operator]} ${operand}.`,
    );
    return `Start with ${start}. ${steps.join(" ")} What is the result?`;
  }
  const terms = operations.flatMap(({ operator, operand }) => [
    operator,
    operand,
  ]);
  const sum = `${[start, ...terms].join(" ")} = ?`;
  return mode === "simple"
    ? sum
    : `Work from left to right, ignoring precedence: ${sum}`;
}
