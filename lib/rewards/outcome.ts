/** Checks what a reward gave, wherever it ran, and makes an outcome of it. */

import { inspect } from "node:util";
import { isMapping, printable, show } from "../data/values.ts";
import { CohortError } from "../errors.ts";
import { shortened } from "../text.ts";
import type { Reward, RewardInput } from "./define.ts";
import type { Outcome } from "./grading.ts";

/** Each of these travels with every reply, and a part is a column of metrics. */
const MAX_PARTS = 32;
const MAX_PART_NAME = 100;
const MAX_TEXT = 500;

export function failed(error: string): Outcome {
  return { score: null, error };
}

/** Rejects if the reward throws. */
export async function outcomesOf(
  reward: Reward,
  inputs: RewardInput[],
): Promise<Outcome[]> {
  if (typeof reward !== "function") {
    return outcomeList(await reward.group(inputs), inputs.length);
  }
  const results = await Promise.all(inputs.map((input) => reward(input)));
  return results.map(outcomeOf);
}

export function outcomeList(results: unknown, count: number): Outcome[] {
  if (Array.isArray(results) && results.length === count) {
    return Array.from(results, outcomeOf);
  }
  const given = Array.isArray(results) ? results.length : show(results);
  throw new CohortError(
    `it must return a list of ${count} scores, one for each reply, not ${given}.`,
  );
}

export function outcomeOf(result: unknown): Outcome {
  const verdict =
    isMapping(result) && "score" in result ? result : { score: result };
  const { reason, answer, correct } = verdict;
  const score = scoreOf(verdict.score);
  if (score === undefined) return noScore(verdict.score, "");

  const given = verdict.parts ?? {};
  const named = isMapping(given) ? Object.entries(given) : null;
  if (
    !named ||
    named.length > MAX_PARTS ||
    named.some(([name]) => name.length > MAX_PART_NAME)
  ) {
    return failed(
      `its parts must map at most ${MAX_PARTS} names, of up to ${MAX_PART_NAME} characters, to scores.`,
    );
  }
  const bad = named.find(([, part]) => scoreOf(part) === undefined);
  if (bad) return noScore(bad[1], ` for the part ${show(bad[0])}`);
  const parts = named.map(([name, part]) => [name, scoreOf(part)]);

  return {
    score,
    ...(parts.length > 0 && { parts: Object.fromEntries(parts) }),
    ...(reason != null && { reason: shortened(String(reason), MAX_TEXT) }),
    ...(answer != null && { answer: shortened(String(answer), MAX_TEXT) }),
    ...(correct != null && { correct: Boolean(correct) }),
  };
}

/** Undefined for what is not a score. */
function scoreOf(value: unknown): number | null | undefined {
  if (value === null || Number.isNaN(value)) return null;
  const valid = typeof value === "boolean" || Number.isFinite(value);
  return valid ? Number(value) : undefined;
}

function noScore(value: unknown, where: string): Outcome {
  const shown = inspect(value, { depth: 0, maxStringLength: 60 })
    .slice(0, 200)
    .replace(/\s+/g, " ");
  return failed(
    `it returned ${printable(shown)}${where}. Return a finite number, a boolean, null for "cannot score", or { score, parts, reason }.`,
  );
}
