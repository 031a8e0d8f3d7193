/** What a finished run reports. */

import type { Diagnosis } from "../diagnosis/findings.ts";
import type { Job } from "../job/schema.ts";
import type { ReplyMetrics, SampleRecord } from "./metrics.ts";

/** A prompt with a reply from each end of the run. */
export interface Example {
  /** Null for a run without held-out data, whose prompts are its last step's. */
  before: SampleRecord | null;
  after: SampleRecord;
}

export interface ShowcaseAnswer {
  prompt: string;
  /** Null if sampling it failed every try. */
  reply: string | null;
}

/** Of the steps in `metrics.jsonl`. */
export interface TrainingSummary {
  updates: number;
  /** The upper median, without the first three steps if there are more. */
  medianSeconds: number;
  tokensPerSecond: number;
  firstLoss: number | null;
  lastLoss: number | null;
  firstReward: number | null;
  lastReward: number | null;
  rewardEma: number | null;
  /** Flat groups that dynamic sampling replaced. */
  filteredPrompts: number;
}

export interface SftSummary {
  steps: number;
  seconds: number;
  firstLoss: number | null;
  lastLoss: number | null;
  /** Rows that were too long. */
  skippedRows: number;
}

type Parts = ReplyMetrics["rewardParts"] | null;

/** `summary.json`. What comes from evaluation is null without held-out data. */
export interface Summary {
  format: number;
  steps: number;
  accuracyBefore: number | null;
  accuracyAfterSft: number | null;
  accuracyAfter: number | null;
  accuracyBest: number | null;
  cutOffShareBefore: number | null;
  cutOffShareAfterSft: number | null;
  cutOffShareAfter: number | null;
  rewardBefore: number | null;
  rewardAfterSft: number | null;
  rewardAfter: number | null;
  rewardPartsBefore: Parts;
  rewardPartsAfterSft: Parts;
  rewardPartsAfter: Parts;
  evalPrompts: number;
  /** 0 is greedy. */
  evalTemperature: number | null;
  /** The highest `eval.metric`, and the first step that reached it. */
  bestEvaluation: {
    metric: string;
    value: number | null;
    step: number;
  } | null;
  /** Why `eval.earlyStop` ended the run, if it did. */
  stoppedEarly: string | null;
  /** Null for a stage that took no steps. */
  training: TrainingSummary | null;
  sft: SftSummary | null;
  /** Of both stages and the evaluations, over all sittings, without set-up. */
  seconds: number;
  /** The mean of the steps' `seconds`. */
  secondsPerStep: number;
  /** The main process's peak plus the engine's. */
  peakMemoryBytes: number;
  sampling: Job["sampling"];
  /** Training and held-out prompts that did not fit the context. */
  skippedPrompts: number;
  /** Training prompts that failed every try. `groups.jsonl` has the reasons. */
  setAsidePrompts: number;
  nonFiniteUpdates: number;
  rewardErrors: number;
  diagnosis: Diagnosis;
  examples: Example[];
  /** The final weights' replies to `eval.showcase`. */
  showcase?: ShowcaseAnswer[];
  /** The run's. In `summary.json`, this and the paths below start from it. */
  folder: string;
  /** The final weights' folder: a PEFT adapter or, with `lora: null`, a model. */
  weights: string;
  /** With `checkpoint.best`. */
  best?: { step: number; folder: string };
}

/** What the learner knows of it, and an API sends: all but the files. */
export type Results = Omit<Summary, "format" | "folder" | "weights" | "best">;
