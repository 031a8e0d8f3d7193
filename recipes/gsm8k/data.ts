/** GSM8K and generated sums, as chats that ask for the answer in tags. */

import { z } from "zod";
import type {
  Columns,
  Converter,
  RowGenerator,
} from "../../lib/data/define.ts";
import { InputError } from "../../lib/errors.ts";
import { fileLayer } from "../../lib/job/file.ts";
import { valueAt } from "../../lib/job/layers.ts";
import { recipeFile } from "../../lib/job/recipes.ts";
import { drawsFor } from "../draws.ts";
import { chat, rowCount, textOf } from "../rows.ts";

/** For rows that are made outside a job. */
const SYSTEM = String(
  valueAt(fileLayer(recipeFile("gsm8k")).options, ["data", "system"]),
);

const bound = z.int().min(-1e9).max(1e9);

const options = z
  .strictObject({
    rows: rowCount.default(20),
    min: bound.default(-100),
    max: bound.default(100),
  })
  .refine(({ min, max }) => min <= max, {
    path: ["min"],
    message: "must not be more than max.",
  });

export const sums: RowGenerator<z.output<typeof options>> = {
  options,
  *rows({
    split,
    seed,
    options: { rows, min, max },
    system,
  }): Iterable<Columns> {
    const draws = drawsFor(seed, "sums", split);
    for (let row = 0; row < rows; row++) {
      const [a, b] = [draws.integer(min, max), draws.integer(min, max)];
      const adds = draws.chance(0.5);
      const problem = `What is ${a} ${adds ? "+" : "-"} ${b}?`;
      yield {
        messages: chat(system ?? SYSTEM, problem),
        problem,
        answer: adds ? a + b : a - b,
        operation: adds ? "add" : "subtract",
      };
    }
  },
};

export const asProblem: Converter = (row, { system }) => {
  const problem = textOf(row, "question");
  return {
    messages: chat(system ?? SYSTEM, problem),
    problem,
    answer: solutionOf(row).answer,
    operation: "gsm8k",
  };
};

export const asDemonstration: Converter = (row, { system }) => {
  const { working, answer } = solutionOf(row);
  const reply = `${working.replace(/<<[^<>]*>>/g, "")}<answer>${answer}</answer>`;
  return { messages: chat(system ?? SYSTEM, textOf(row, "question"), reply) };
};

function solutionOf(row: Columns): { working: string; answer: string } {
  const solution = textOf(row, "answer");
  const mark = solution.lastIndexOf("####");
  const answer = solution
    .slice(mark + 4)
    .replaceAll(",", "")
    .trim();
  if (mark < 0 || !/^-?\d+(\.\d+)?$/.test(answer)) {
    throw new InputError('the answer does not end with "####" and a number.');
  }
  return { working: solution.slice(0, mark), answer };
}
