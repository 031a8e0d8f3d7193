/** What a user's reward module is given, and what it exports as its default. */

import type { Message } from "../model/tokenizer.ts";

export interface RewardInput {
  /** The reply's text, without its stop token. */
  reply: string;
  /** False when the token cap cut the reply off. */
  finished: boolean;
  /** The text of the prompt's last user message. */
  prompt: string;
  /** The whole prompt. */
  messages: Message[];
  gold: string | null;
  /** Every column of the data's row. */
  row: Record<string, unknown>;
}

/** True is 1 and false is 0. Null and NaN mean "cannot score". */
export type Score = number | boolean | null;

export type ReplyReward = (input: RewardInput) => Score | Promise<Score>;

export interface GroupReward {
  /** Sees all the replies to one prompt, and gives a score for each. */
  group(inputs: RewardInput[]): Score[] | Promise<Score[]>;
}

export type Reward = ReplyReward | GroupReward;

/** Gives a reward its types. It returns its argument, so it may be left out. */
export function defineReward(reward: ReplyReward): ReplyReward;
export function defineReward(reward: GroupReward): GroupReward;
export function defineReward(reward: Reward): Reward {
  return reward;
}
