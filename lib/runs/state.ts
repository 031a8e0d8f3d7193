/** What a checkpoint records of a run, apart from its tensors. */

import type { Clock } from "../algorithms/clock.ts";
import type { Standing } from "../algorithms/evaluation-standing.ts";
import type {
  EvalMetrics,
  SampleRecord,
  SftSummary,
} from "../telemetry/metrics.ts";
import { NO_TRENDS, type Trends } from "../telemetry/trends.ts";

export interface Evaluation {
  metrics: EvalMetrics;
  /** The first few, to show. */
  samples: SampleRecord[];
}

/** How far a run has come. SFT's steps and updates count only in `sft`. */
export interface RunState {
  step: number;
  /** Whether or not they were applied. */
  updates: number;
  /** Every earlier place in the data order has been applied or left out. */
  position: number;
  sft: Omit<SftSummary, "skippedRows"> | null;
  /** The sum of the steps' `seconds`, and that of the evaluations'. */
  seconds: number;
  evalSeconds: number;
  /** Places of the order that were set aside, and the error of each such row. */
  setAsidePrompts: number;
  setAside: [place: string, error: string][];
  filteredPrompts: number;
  /** In all, and since the last update that was applied. */
  nonFiniteUpdates: number;
  nonFiniteStreak: number;
  rewardErrors: number;
  peakMemoryBytes: number;
  trends: Trends;
  firstEvaluation: Evaluation | null;
  sftEvaluation: EvalMetrics | null;
  lastEvaluation: Evaluation | null;
  evaluatedAt: Clock;
  standing: Standing | null;
  bestAccuracy: number | null;
  /** A few replies of the last step, to show. */
  lastSamples: SampleRecord[];
}

/** A new run's state, under what was `saved`. A key that is added gets its value here. */
export function runState(saved: Partial<RunState> = {}): RunState {
  return {
    step: 0,
    updates: 0,
    position: 0,
    sft: null,
    seconds: 0,
    evalSeconds: 0,
    setAsidePrompts: 0,
    setAside: [],
    filteredPrompts: 0,
    nonFiniteUpdates: 0,
    nonFiniteStreak: 0,
    rewardErrors: 0,
    peakMemoryBytes: 0,
    trends: NO_TRENDS,
    firstEvaluation: null,
    sftEvaluation: null,
    lastEvaluation: null,
    evaluatedAt: { steps: 0, updates: 0, prompts: 0, passes: 0 },
    standing: null,
    bestAccuracy: null,
    lastSamples: [],
    ...saved,
  };
}
