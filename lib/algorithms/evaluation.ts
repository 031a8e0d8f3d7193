/**
 * The scores of an evaluation. Each is the mean over prompts of a value from 0 to
 * 1, and its interval counts prompts: replies to one prompt are not independent.
 */

import { z } from "zod";
import { sum } from "../arrays.ts";

/** A share, with its 95% confidence interval. */
interface Estimate {
  value: number;
  low: number;
  high: number;
}

/** One reply's. Without an answer, it abstains. */
export interface Vote {
  correct: boolean;
  answer: string | null;
}

/** By name: accuracy, each pass@k, majority, overHalf, allRight and greedy. */
export type Scores = Record<string, Estimate>;

/** What an evaluation adds to the means over its replies. */
export interface EvalScores {
  repliesPerPrompt?: number;
  temperature?: number;
  scores?: Scores;
}

const share = z.number();

export const evalScoresShape = {
  repliesPerPrompt: z.int().optional(),
  temperature: z.number().optional(),
  scores: z
    .record(z.string(), z.object({ value: share, low: share, high: share }))
    .optional(),
} satisfies Record<keyof EvalScores, z.ZodType>;

/** The 97.5th percentile of the normal distribution. */
const Z = 1.959963984540054;

/** `prompts` has each prompt's replies, of which there are at least every k. */
export function scoresOf(prompts: Vote[][], passAt: number[]): Scores {
  const over = (value: (n: number, right: number) => number): Estimate =>
    estimate(prompts.map((replies) => value(replies.length, rightOf(replies))));
  const passes = passAt.map((k) => [
    `pass@${k}`,
    over((n, right) => passAtK(n, right, k)),
  ]);
  return {
    accuracy: over((n, right) => right / n),
    ...Object.fromEntries(passes),
    majority: estimate(prompts.map(majorityVote)),
    overHalf: over((n, right) => Number(2 * right > n)),
    allRight: over((n, right) => Number(right === n)),
  };
}

/** 1 - C(n - right, k) / C(n, k): the chance of a right reply among k of the n. */
export function passAtK(n: number, right: number, k: number): number {
  if (n - right < k) return 1;
  let none = 1;
  for (let i = 0; i < k; i++) none *= (n - right - i) / (n - i);
  return 1 - none;
}

/** Whether the commonest answer is right. Answers that tie share the credit. */
export function majorityVote(replies: Vote[]): number {
  const votes = new Map<string | null, number>();
  for (const { answer } of replies) {
    if (answer !== null) votes.set(answer, (votes.get(answer) ?? 0) + 1);
  }
  const most = Math.max(...votes.values());
  const winners = replies.filter(({ answer }) => votes.get(answer) === most);
  return winners.length > 0 ? rightOf(winners) / winners.length : 0;
}

/**
 * The normal interval, after adding z² / 2 prompts at 0 and as many at 1. For
 * values of 0 and 1 that is Agresti and Coull's, which has width at 0% and 100%.
 * Values in between vary less, and narrow it.
 */
export function estimate(values: number[]): Estimate {
  const added = Z ** 2 / 2;
  const n = values.length + 2 * added;
  const centre = (sum(values) + added) / n;
  const square = (sum(values.map((value) => value ** 2)) + added) / n;
  const margin = Z * Math.sqrt((square - centre ** 2) / n);
  return {
    value: sum(values) / values.length,
    low: Math.max(0, centre - margin),
    high: Math.min(1, centre + margin),
  };
}

function rightOf(replies: Vote[]): number {
  return replies.filter(({ correct }) => correct).length;
}
