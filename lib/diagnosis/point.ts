/** A step, as the rules see it. NaN stands for what its line does not say. */

import type { Job } from "../job/schema.ts";
import type { StepMetrics } from "../telemetry/metrics.ts";

/** A line as it is read back: a probe has only some keys, and JSON makes NaN null. */
export type StepLine = Pick<StepMetrics, "step"> & {
  [Key in keyof StepMetrics]?: Key extends "rewardParts" | "variedShares"
    ? Record<string, number | null>
    : StepMetrics[Key] extends object | undefined
      ? unknown
      : StepMetrics[Key] | null;
};

export type Series =
  | "step"
  /** Those sampled, with any that a refill replaced. */
  | "groups"
  | "flat"
  | "easy"
  | "hard"
  | "identical"
  /** Flat groups that were trained on because the refills had run out. */
  | "unfilled"
  | "cutOff"
  | "failed"
  | "unscored"
  | "reward"
  /** The first reward alone, which is the task's own measure. */
  | "score"
  | "accuracy"
  | "length"
  | "entropy"
  | "kl"
  /** NaN if no reward had a part in it, as when every group is flat. */
  | "gradNorm"
  | "skipped"
  | "gap"
  | "capped"
  | "staleness"
  /** The share of the step, without compiling, that was spent waiting. */
  | "waiting";

export type Point = Record<Series, number>;

export function pointOf({ batch, rewards }: Job, line: StepLine): Point {
  const filtered = line.filtered ?? 0;
  const groups = (line.groups ?? batch.prompts) + filtered;
  const replies = line.replies ?? groups * batch.replies;
  const flat = line.flatShare ?? NaN;
  const spent = filtered > 0 && filtered === batch.refills * batch.prompts;
  const seconds = (line.seconds ?? NaN) - (line.compileSeconds ?? 0);
  return {
    step: line.step,
    groups,
    flat,
    easy: line.tooEasyShare ?? NaN,
    hard: line.tooHardShare ?? NaN,
    identical: line.identicalShare ?? NaN,
    unfilled: spent ? Math.round(flat * groups) - filtered : 0,
    cutOff: line.cutOffShare ?? NaN,
    failed: (line.rewardErrors ?? NaN) / replies,
    unscored: (line.unscored ?? NaN) / replies,
    reward: line.reward ?? NaN,
    score: line.rewardParts?.[rewards[0]?.name ?? ""] ?? line.reward ?? NaN,
    accuracy: line.accuracy ?? NaN,
    length: line.replyTokens ?? NaN,
    entropy: line.samplerEntropy ?? line.entropy ?? NaN,
    kl: line.kl ?? NaN,
    gradNorm: flat === 1 ? NaN : line.gradNorm || NaN,
    skipped: Number(line.applied === false),
    gap: line.logprobGapMean ?? NaN,
    capped: line.cappedShare ?? NaN,
    staleness: line.stalenessMean ?? NaN,
    waiting: (line.waitSeconds ?? NaN) / seconds,
  };
}
