/** What a run measures: the lines of its logs. Shares are 0 to 1. */

import type { EvalScores } from "../algorithms/evaluation.ts";
import type { Message } from "../model/tokenizer.ts";
import type { Grade } from "../rewards/grading.ts";

export type * from "./summary.ts";

/** Of a set of graded replies. */
export interface ReplyMetrics {
  replies: number;
  /** The mean over the replies that have one; null if none has. */
  reward: number | null;
  /** Each reward's mean before its weight, and that of each part that it named. */
  rewardParts: Record<string, number | null>;
  /** For each reward that gives reasons, the commonest, with their counts. */
  rewardReasons: Record<string, Record<string, number>>;
  accuracy: number;
  cutOffShare: number;
  /** The mean number of tokens that the policy chose. */
  replyTokens: number;
  /** The mean number in an episode. Absent without an environment. */
  turns?: number;
  /** Replies without a reward, and how many of them because one failed. */
  unscored: number;
  rewardErrors: number;
}

export interface OptimizerMetrics {
  /** Before clipping. */
  gradNorm: number;
  /** False when the gradient was not finite, and the weights were kept. */
  applied: boolean;
  learningRate: number;
}

/**
 * Of one update. A mean by token is over the tokens that had a backward pass, and
 * is null when none had. `kl` is null without a KL term too.
 */
export interface UpdateMetrics extends OptimizerMetrics {
  loss: number;
  kl: number | null;
  ratioMean: number | null;
  /** The share of all the loss's tokens whose policy gradient a clip cut. */
  clippedShare: number | null;
  microBatches: number;
}

/**
 * Of a step's updates together: the mean loss, the mean norm of those applied,
 * whether all were applied, and the last one's rate.
 */
export interface LossMetrics extends UpdateMetrics {
  /** What `loss` is the sum of, each with its weight. */
  lossTerms: { policy: number; kl: number; entropy: number };
  entropy: number | null;
  /** The absolute difference of the sampler's and the learner's old log-probs. */
  logprobGapMean: number | null;
  logprobGapMax: number | null;
  /** The share of tokens whose correction was out of bounds. */
  cappedShare: number | null;
  /** The share that `loss.offPolicyThreshold` masked. */
  offPolicyShare: number | null;
  /** Absent when the step made only one. */
  perUpdate?: UpdateMetrics[];
}

/** Of a step's groups. The shares count the filtered ones too. */
export interface GroupMetrics {
  /** Those that it trained on. */
  groups: number;
  /** Flat groups that dynamic sampling replaced. */
  filtered: number;
  /** Prompts that failed every try, and gave their places to later ones. */
  setAside: number;
  /** The share whose rewards are all equal, and of all, those all right or wrong. */
  flatShare: number;
  tooEasyShare: number;
  tooHardShare: number;
  /** The share whose replies are all the same tokens. */
  identicalShare: number;
  /** For each reward, the share in which its scores differ. */
  variedShares: Record<string, number>;
  /** Minus the sampler's mean log-prob. Unlike `entropy`, it counts flat groups. */
  samplerEntropy: number | null;
  /** Over the replies that it trained on. `size` is the mean absolute value. */
  advantages: Record<"mean" | "deviation" | "size" | "min" | "max", number>;
  /** How many versions the step's groups lag behind the one that it trains. */
  stalenessMean: number;
  stalenessMax: number;
  /** Times that one of the step's rollouts was issued again. */
  reissued: number;
}

export interface StepCost {
  /** Wall time, with any compiling and without evaluation or checkpoints. */
  seconds: number;
  sampleSeconds: number;
  updateSeconds: number;
  /** `sampleSeconds` if the learner's engine stood idle, and null if it sampled. */
  waitSeconds: number | null;
  compileSeconds: number;
  usefulFlops: number;
  /** The main process's peak so far plus the engine's, and its share of the RAM. */
  peakMemoryBytes: number;
  memoryShare: number;
}

/** A line of `metrics.jsonl`. Its reply metrics count filtered groups too. */
export interface StepMetrics
  extends ReplyMetrics,
    GroupMetrics,
    LossMetrics,
    StepCost {
  step: number;
  /** Of the learner that took the step. */
  epoch: number;
  /** The run's so far. Passes over the data may be a fraction. */
  updates: number;
  passes: number;
  /** The mean of the last 4,096 training rewards, and a moving mean of `reward`. */
  recentReward: number | null;
  rewardEma: number | null;
  /** A moving mean of `seconds` without compiling, and what it foretells. */
  secondsEma: number;
  stepsLeft: number;
  secondsLeft: number;
  tokensPerSecond: number;
  repliesPerSecond: number;
}

/** A line of `sft.jsonl`. The loss and the entropy are means over target tokens. */
export interface SftMetrics extends OptimizerMetrics {
  /** From 1, of `steps`. */
  step: number;
  steps: number;
  epoch: number;
  loss: number;
  entropy: number;
  tokens: number;
  seconds: number;
}

/** Of one group that was trained on. Its `lossTerms` are its share of the step's. */
export type GroupFigures = Pick<
  StepMetrics,
  "reward" | "rewardParts" | "advantages" | "lossTerms" | "ratioMean"
>;

/** A line of `groups.jsonl`: what became of one place in the data order. */
export interface GroupRecord extends Partial<GroupFigures> {
  step: number;
  epoch: number;
  /** In the data order, from 0. */
  position: number;
  group: string;
  /** Of the prompt, such as "problems.jsonl, line 40". */
  place: string;
  /** The weights that sampled it, or null if it failed every try. */
  version: number | null;
  /** Times that it was issued in this epoch. */
  issues: number;
  /** Why it was left out, or null if it was trained on. */
  setAside: string | null;
  /** It was left out because it was flat. */
  filtered: boolean;
}

/** A line of `evals.jsonl`. */
export interface EvalMetrics extends ReplyMetrics, EvalScores {
  step: number;
  /** Those that the weights had taken. Absent before SFT, and without it. */
  sftSteps?: number;
  prompts: number;
  /** Other prompts, which failed every try. */
  setAside: number;
  seconds: number;
}

/** A line of `samples.jsonl`. */
export interface SampleRecord extends Grade {
  step: number;
  /** As in `evals.jsonl`, for an evaluation's. */
  sftSteps?: number;
  split: "train" | "eval";
  group: string;
  place: string;
  /** The prompt's last message, or else the episode's first. */
  prompt: string;
  gold: string | null;
  reply: string;
  /** An episode's. */
  turns?: number;
  transcript?: Message[];
  finished: boolean;
  /** Null in an evaluation. */
  advantage: number | null;
}
