/** What a run measures: the lines of its logs, and its summary. Shares are 0 to 1. */

import type { Grade } from "../rewards/grading.ts";

/** Of a set of graded replies. */
export interface ReplyMetrics {
  /** The mean over the replies that have one; null if none has. */
  reward: number | null;
  /** Each reward's mean, before its weight. */
  rewardParts: Record<string, number | null>;
  accuracy: number;
  cutOffShare: number;
  /** The mean length. */
  replyTokens: number;
  /** Replies without a reward, and how many of them because one failed. */
  unscored: number;
  rewardErrors: number;
}

/**
 * Of one update. The last four are over the tokens that had a backward pass, and
 * are null when none had. `kl` is null without a KL term too.
 */
export interface UpdateMetrics {
  loss: number;
  /** Before clipping. */
  gradNorm: number;
  /** False when the gradient was not finite, and the weights were kept. */
  applied: boolean;
  kl: number | null;
  entropy: number | null;
  /** The absolute difference of the sampler's and the learner's log-probs. */
  logprobGapMean: number | null;
  logprobGapMax: number | null;
}

/** A line of `metrics.jsonl`. */
export interface StepMetrics extends ReplyMetrics, UpdateMetrics {
  step: number;
  /** The share of groups whose rewards are all equal. */
  flatShare: number;
  /** Wall time, with any compiling and without evaluation or checkpoints. */
  seconds: number;
  sampleSeconds: number;
  updateSeconds: number;
  compileSeconds: number;
  /** Reply tokens over `seconds`. */
  tokensPerSecond: number;
  usefulFlops: number;
}

/** A line of `evals.jsonl`. */
export interface EvalMetrics extends ReplyMetrics {
  step: number;
  prompts: number;
  seconds: number;
}

/** A line of `samples.jsonl`. */
export interface SampleRecord extends Grade {
  step: number;
  split: "train" | "eval";
  group: string;
  place: string;
  /** The prompt's last message. */
  prompt: string;
  gold: string | null;
  reply: string;
  finished: boolean;
  /** Null in an evaluation. */
  advantage: number | null;
}

/** A prompt with a reply from each end of the run. */
export interface Example {
  /** Null for a run without held-out data, whose prompts are its last step's. */
  before: SampleRecord | null;
  after: SampleRecord;
}

/** `summary.json`. What comes from evaluation is null without held-out data. */
export interface Summary {
  format: number;
  steps: number;
  accuracyBefore: number | null;
  accuracyAfter: number | null;
  cutOffShareBefore: number | null;
  cutOffShareAfter: number | null;
  rewardBefore: number | null;
  rewardAfter: number | null;
  evalPrompts: number;
  /** The mean of the steps' `seconds`. */
  secondsPerStep: number;
  /** The main process's peak plus the engine's. */
  peakMemoryBytes: number;
  /** Training and held-out prompts that did not fit the context. */
  skippedPrompts: number;
  nonFiniteUpdates: number;
  rewardErrors: number;
  examples: Example[];
  folder: string;
  /** The PEFT adapter's folder. */
  adapter: string;
}
