/** The public sets of both stages, in the recipe's own format. */

import type { Converter } from "../../lib/data/define.ts";
import { valueAt } from "../../lib/job/layers.ts";
import { chat, textOf } from "../rows.ts";
import { decimal } from "./rewards.ts";
import { formatted } from "./tags.ts";

/** DAPO's own first and last paragraphs, which ask for another format. */
const OWN_INSTRUCTIONS =
  /^Solve the following math problem[^\n]*Answer:[^\n]*\n+|\nRemember to put your answer[^\n]*$/g;

/** Takes the processed set's columns, or the original's messages and nested answer. */
export const asProblem: Converter = (row) => {
  const flat = Array.isArray(row.prompt)
    ? {
        prompt: valueAt(row.prompt.at(-1), ["content"]),
        solution: valueAt(row, ["reward_model", "ground_truth"]),
      }
    : row;
  return {
    prompt: textOf(flat, "prompt").replace(OWN_INSTRUCTIONS, "").trim(),
    gold: textOf(flat, "solution"),
  };
};

/** Drops a row of OpenMathReasoning whose answer is not a number. */
export const asDemonstration: Converter = (row, { system }) => {
  if (row.expected_answer === null) return null;
  const answer = textOf(row, "expected_answer").trim();
  if (answer.includes(",") || decimal(answer) === null) return null;
  const working = textOf(row, "generated_solution")
    .replace(/<\/?think>/g, "")
    .trim();
  const reply = formatted(working, answer);
  return { messages: chat(system, textOf(row, "problem"), reply) };
};
