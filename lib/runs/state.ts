/** What a checkpoint records of a run, apart from its tensors. */

import type { EvalMetrics, SampleRecord } from "../telemetry/metrics.ts";

export interface Evaluation {
  metrics: EvalMetrics;
  /** The first few, to show. */
  samples: SampleRecord[];
}

/** How far a run has come, apart from its tensors. */
export interface RunState {
  step: number;
  /** Every earlier place in the data order has been applied or set aside. */
  position: number;
  /** The sum of the steps' `seconds`. */
  seconds: number;
  /** Places of the order that were set aside, and the error of each such row. */
  setAsidePrompts: number;
  setAside: [place: string, error: string][];
  nonFiniteUpdates: number;
  rewardErrors: number;
  peakMemoryBytes: number;
  firstEvaluation: Evaluation | null;
  lastEvaluation: Evaluation | null;
  /** A few replies of the last step, to show. */
  lastSamples: SampleRecord[];
}
