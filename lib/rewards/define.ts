/** What a reward is given and what it gives, be it a user's or a recipe's. */

import type { Message } from "../model/tokenizer.ts";

/** What an environment made of a reply. */
export interface PlayedEpisode {
  /** Every message after the prompt: the policy's turns and what answered them. */
  transcript: Message[];
  /** The environment's own rewards, by name. */
  rewards: Record<string, number | null>;
}

export interface RewardInput {
  /** The reply's text, without its stop token. */
  reply: string;
  /** False when the token cap cut the reply off. */
  finished: boolean;
  /** The reply's tokens as they were sampled. Absent if no model sampled it. */
  ids?: number[];
  /** Present in a job with an environment. */
  episode?: PlayedEpisode;
  /** The text of the prompt's last user message. */
  prompt: string;
  /** The whole prompt. */
  messages: Message[];
  gold: string | null;
  /** Every column of the data's row. */
  row: Record<string, unknown>;
  /** The reward's `options` in the job, if it has any. */
  options?: Record<string, unknown>;
}

/** True is 1 and false is 0. Null and NaN mean "cannot score". */
export type Score = number | boolean | null;

/** A score with its grounds. Only `score` is trained on. */
export interface Verdict {
  score: Score;
  /** Each is reported as REWARD/PART. */
  parts?: Record<string, Score>;
  /** Metrics count replies by reason, so a few fixed phrases serve best. */
  reason?: string;
  /** The answer that was read. A majority vote takes equal texts as one. */
  answer?: string;
  /** Whether accuracy counts the reply. The default is a score of 1 or more. */
  correct?: boolean;
}

type Result = Score | Verdict;

export type ReplyReward = (input: RewardInput) => Result | Promise<Result>;

export interface GroupReward {
  /** Sees all the replies to one prompt, and gives a score for each. */
  group(inputs: RewardInput[]): Result[] | Promise<Result[]>;
}

export type Reward = ReplyReward | GroupReward;

/**
 * The recipes' rewards, by the name that a job gives as `function`. They run in
 * the grader's own process, so each must take time linear in the reply.
 */
export type RecipeRewards = Record<string, () => Promise<Reward>>;

/** Gives a reward its types. It returns its argument, so it may be left out. */
export function defineReward(reward: ReplyReward): ReplyReward;
export function defineReward(reward: GroupReward): GroupReward;
export function defineReward(reward: Reward): Reward {
  return reward;
}
