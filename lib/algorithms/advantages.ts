/** How much better than its group each reply was, as TRL computes it. */

import { sum } from "../arrays.ts";

/** Added to the standard deviation. */
const EPSILON = 1e-4;

export interface GroupAdvantages {
  advantages: number[];
  /** No two scored replies differ, so every advantage is exactly 0. */
  flat: boolean;
}

export function isScored(reward: number | null): reward is number {
  return Number.isFinite(reward);
}

/**
 * (reward − mean) / (sample standard deviation + 1e-4). A reply without a score
 * is left out of both statistics, and its advantage is 0.
 */
export function groupAdvantages(rewards: (number | null)[]): GroupAdvantages {
  const scored = rewards.filter(isScored);
  // Compared, not computed: the mean of 0.1, 0.1 and 0.1 is not quite 0.1.
  if (scored.every((reward) => reward === scored[0])) {
    return { advantages: rewards.map(() => 0), flat: true };
  }
  const mean = sum(scored) / scored.length;
  const deviation =
    Math.hypot(...scored.map((reward) => reward - mean)) /
    Math.sqrt(scored.length - 1);
  const advantages = rewards.map((reward) =>
    isScored(reward) ? (reward - mean) / (deviation + EPSILON) : 0,
  );
  return { advantages, flat: false };
}
