/**
 * Demonstrations for the short SFT stage of a small preset. A small model never
 * tries a new format by itself, so every group would be flat. A share of the
 * demonstrations, `slips`, get the format wrong, which leaves GRPO something to teach.
 */

import { z } from "zod";
import type { Columns, RowGenerator } from "../lib/data/define.ts";
import { END_SOLUTION, END_WORKING, formatted } from "./dapo-math/tags.ts";
import { type Draws, drawsFor } from "./draws.ts";
import { chat, rowCount } from "./rows.ts";

export const warmUpOptions = z.strictObject({
  rows: rowCount.default(64),
  slips: z.number().min(0).max(1).default(0.5),
});

export type WarmUp = RowGenerator<z.output<typeof warmUpOptions>>;

interface Worked {
  problem: string;
  /** Such as `3 + 4 = 7`. */
  working: string;
  answer: number;
}

/** A slip leaves the tags out. */
export const taggedAnswers = warmUpOf(({ answer }, slips) =>
  slips ? `The answer is ${answer}.` : `<answer>${answer}</answer>`,
);

/** A slip leaves the working or the solution unclosed. */
export const workedSolutions = warmUpOf(({ working, answer }, slips, draws) => {
  const reply = formatted(working, String(answer));
  return slips
    ? reply.replace(draws.oneOf([END_WORKING, END_SOLUTION]), "")
    : reply;
});

function warmUpOf(
  replyTo: (worked: Worked, slips: boolean, draws: Draws) => string,
): WarmUp {
  return {
    options: warmUpOptions,
    *rows({ seed, options, system }): Iterable<Columns> {
      const draws = drawsFor(seed, "warm-up");
      for (let row = 0; row < options.rows; row++) {
        const worked = drawProblem(draws);
        const reply = replyTo(worked, draws.chance(options.slips), draws);
        yield { messages: chat(system, worked.problem, reply) };
      }
    },
  };
}

/** In words and in symbols, so that the format is not tied to one kind of prompt. */
function drawProblem(draws: Draws): Worked {
  const b = draws.integer(2, 9);
  const a = draws.integer(b, 20);
  const who = draws.oneOf(["Ada", "Ben", "Mei", "Omar", "Rosa"]);
  const things = draws.oneOf(["apples", "books", "coins", "stamps", "tiles"]);
  const [problem, sign, answer] = draws.oneOf<[string, string, number]>([
    [
      `${who} has ${a} ${things} and buys ${b} more. How many are there now?`,
      "+",
      a + b,
    ],
    [
      `${who} had ${a} ${things} and gave ${b} away. How many are left?`,
      "-",
      a - b,
    ],
    [`A box holds ${a} ${things}. How many do ${b} boxes hold?`, "*", a * b],
    [`Find the integer $n$ such that $n + ${b} = ${a}$.`, "-", a - b],
    [`If $x = ${a}$ and $y = ${b}$, what is the value of $xy$?`, "*", a * b],
    [`Compute the sum of $${a}$ and $${b}$.`, "+", a + b],
  ]);
  return { problem, working: `${a} ${sign} ${b} = ${answer}`, answer };
}
