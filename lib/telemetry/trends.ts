/** Running means of training, which a checkpoint carries and no evaluation feeds. */

import { sum } from "../arrays.ts";
import type { ReplyMetrics, StepCost } from "./metrics.ts";

const RECENT_REWARDS = 4096;
/** The newest step's share of each moving mean. */
const FRESH = { reward: 0.1, seconds: 0.3 };

export interface Trends {
  recentRewards: number[];
  rewardEma: number | null;
  secondsEma: number | null;
  /** Since the last whole pass over the data: by name, a sum and its count. */
  pass: Record<string, [sum: number, count: number]>;
}

export const NO_TRENDS: Trends = {
  recentRewards: [],
  rewardEma: null,
  secondsEma: null,
  pass: {},
};

export function trendsAfter(
  old: Trends,
  step: ReplyMetrics & StepCost,
  rewards: number[],
): Trends & { secondsEma: number } {
  const { reward, accuracy, rewardParts, replies } = step;
  const blend = (mean: number | null, value: number, share: number): number =>
    mean === null ? value : mean + share * (value - mean);
  const pass = new Map(Object.entries(old.pass));
  const parts = Object.entries(rewardParts);
  const named = parts.map(([name, mean]) => [`part ${name}`, mean] as const);
  for (const [name, mean] of [
    ...Object.entries({ reward, accuracy }),
    ...named,
  ]) {
    if (mean === null || replies === 0) continue;
    const [total, count] = pass.get(name) ?? [0, 0];
    pass.set(name, [total + mean * replies, count + replies]);
  }
  // Compiling is soon over, so it says nothing of the steps to come.
  const seconds = Math.max(0, step.seconds - step.compileSeconds);
  return {
    recentRewards: old.recentRewards.concat(rewards).slice(-RECENT_REWARDS),
    rewardEma:
      reward === null
        ? old.rewardEma
        : blend(old.rewardEma, reward, FRESH.reward),
    secondsEma: blend(old.secondsEma, seconds, FRESH.seconds),
    pass: Object.fromEntries(pass),
  };
}

export function recentReward({
  recentRewards: rewards,
}: Trends): number | null {
  return rewards.length > 0 ? sum(rewards) / rewards.length : null;
}

/** The means of the pass that has just ended. */
export function scorecard({ pass }: Trends, number: number): string {
  const means = Object.entries(pass).map(
    ([name, [total, count]]) => `${name} ${(total / count).toFixed(3)}`,
  );
  return `Pass ${number} over the data: ${means.join(", ")}.`;
}
