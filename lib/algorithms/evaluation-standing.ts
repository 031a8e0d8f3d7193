/** How a run's evaluations compare so far: which is best, and when to stop. */

import type { Job } from "../job/schema.ts";
import type { EvalScores } from "./evaluation.ts";

/** Plain JSON, kept with a checkpoint so that a resumed run decides alike. */
export interface Standing {
  metric: string;
  /** The last evaluation's. Null if no reply had a reward to measure. */
  value: number | null;
  /** The last evaluation beat every earlier one. */
  isBest: boolean;
  /** The highest yet, and the first step that reached it. */
  best: number | null;
  bestStep: number;
  /** The value at the last gain, and the evaluations since. */
  lastGain: number | null;
  stalled: number;
}

type Settings = Pick<Job["eval"], "metric" | "earlyStop">;

/** Sums of the same shares in another order differ in their last bits. */
const ROUNDING = 1e-12;

/** Under another metric than the last one's, the comparison starts again. */
export function standingAfter(
  { metric, earlyStop }: Settings,
  last: Standing | null,
  {
    step,
    reward,
    scores,
  }: EvalScores & { step: number; reward: number | null },
): Standing {
  const value =
    metric === "reward" ? reward : (scores?.[metric]?.value ?? null);
  const best = { isBest: true, best: value, bestStep: step };
  const gain = { lastGain: value, stalled: 0 };
  if (last?.metric !== metric) return { metric, value, ...best, ...gain };
  const beats = (mark: number | null, by = 0): boolean =>
    (value ?? -Infinity) > (mark ?? -Infinity) + by + ROUNDING;
  const gained = beats(last.lastGain, earlyStop?.minGain);
  return {
    ...last,
    value,
    ...(beats(last.best) ? best : { isBest: false }),
    ...(gained ? gain : { stalled: last.stalled + 1 }),
  };
}

/** Why `eval.earlyStop` ends the run here, or null. */
export function reasonToStop(
  { metric, earlyStop }: Settings,
  standing: Standing | null,
): string | null {
  if (!earlyStop || standing?.metric !== metric) return null;
  const { patience, minGain, target } = earlyStop;
  const { value, stalled, bestStep } = standing;
  if (target !== null && value !== null && value >= target - ROUNDING) {
    return `Held-out ${metric} has reached the target of ${target}.`;
  }
  if (patience === null || stalled < patience) return null;
  const gain = minGain > 0 ? `gain of over ${minGain}` : "gain";
  const span = stalled === 1 ? "evaluation" : `${stalled} evaluations`;
  return `Held-out ${metric} made no ${gain} in the last ${span}. It was best at step ${bestStep}.`;
}
