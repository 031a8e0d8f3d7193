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
 * Of one update. The last five are over the tokens that had a backward pass, and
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
  /** The share of tokens whose weight `correction.max` capped. */
  cappedShare: number | null;
}

/** A line of `metrics.jsonl`. */
export interface StepMetrics extends ReplyMetrics, UpdateMetrics {
  step: number;
  /** Of the learner that took the step. */
  epoch: number;
  /** The share of groups whose rewards are all equal. */
  flatShare: number;
  /** How many versions the step's groups lag behind the one that it trains. */
  stalenessMean: number;
  stalenessMax: number;
  /** Times that one of the step's rollouts was issued again. */
  reissued: number;
  /** Prompts that failed every try, and gave their places to later ones. */
  setAside: number;
  /** Wall time, with any compiling and without evaluation or checkpoints. */
  seconds: number;
  sampleSeconds: number;
  updateSeconds: number;
  compileSeconds: number;
  /** Reply tokens over `seconds`. */
  tokensPerSecond: number;
  usefulFlops: number;
}

/** A line of `groups.jsonl`: what became of one place in the data order. */
export interface GroupRecord {
  step: number;
  epoch: number;
  /** In the data order, from 0. */
  position: number;
  group: string;
  /** Of the prompt, such as "problems.jsonl, line 40". */
  place: string;
  /** The weights that sampled it, or null if it was set aside. */
  version: number | null;
  /** Times that it was issued in this epoch. */
  issues: number;
  /** Why it was set aside, or null if it was trained on. */
  setAside: string | null;
}

/** A line of `evals.jsonl`. */
export interface EvalMetrics extends ReplyMetrics {
  step: number;
  prompts: number;
  /** Other prompts, which failed every try. */
  setAside: number;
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
  /** Training prompts that failed every try. `groups.jsonl` has the reasons. */
  setAsidePrompts: number;
  nonFiniteUpdates: number;
  rewardErrors: number;
  examples: Example[];
  folder: string;
  /** The PEFT adapter's folder. */
  adapter: string;
}
