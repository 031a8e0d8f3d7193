/** Loads a job's rewards and holds them to its `rewardChecks`. No model is needed. */

import { at } from "../arrays.ts";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { RELATIONS, type RewardCheck } from "../job/sections/checks.ts";
import type { Grader } from "./grading.ts";

export interface CheckResult {
  name: string;
  reward: number;
}

interface Relation {
  words: string;
  holds(difference: number): boolean;
}

/** Rewards are sums of decimal fractions, so two this close are equal. */
const ROUNDING = 1e-9;

const MEANINGS: Record<(typeof RELATIONS)[number], Relation> = {
  equals: { words: "equal to", holds: (gap) => Math.abs(gap) <= ROUNDING },
  above: { words: "above", holds: (gap) => gap > ROUNDING },
  atLeast: { words: "at least", holds: (gap) => gap >= -ROUNDING },
  below: { words: "below", holds: (gap) => gap < -ROUNDING },
  atMost: { words: "at most", holds: (gap) => gap <= ROUNDING },
};

/** Rejects with an `InputError` if a reward cannot be loaded, or a check fails. */
export async function checkRewards(
  grader: Pick<Grader, "check" | "grade">,
  job: Pick<Job, "rewards" | "rewardChecks">,
  notify: (message: string) => void = () => {},
): Promise<CheckResult[]> {
  await grader.check(job.rewards);
  // A check is one reply, with no episode for an environment to have scored.
  const ofReplies = job.rewards.filter(({ type }) => type !== "environment");
  const results = await Promise.all(
    job.rewardChecks.map((check) => scored(check, grader, ofReplies)),
  );
  const rewards = new Map(results.map(({ name, reward }) => [name, reward]));
  const faults = job.rewardChecks.flatMap((check) => faultsOf(check, rewards));
  if (faults.length > 0) {
    const advice = "Correct the reward, or change rewardChecks.";
    throw new InputError([...faults, advice].join("\n"));
  }
  if (results.length > 0) {
    const scores = results.map(
      ({ name, reward }) => `${name} ${short(reward)}`,
    );
    notify(`The reward checks pass: ${scores.join(", ")}.`);
  }
  return results;
}

async function scored(
  { name, reply, prompt, gold, row }: RewardCheck,
  grader: Pick<Grader, "check" | "grade">,
  rewards: Job["rewards"],
): Promise<CheckResult> {
  const place = `The reward check "${name}"`;
  const grades = await grader.grade({
    job: "reward-checks",
    group: name,
    step: 0,
    rewards,
    row: {
      messages: [{ role: "user", content: prompt }],
      gold: gold === null ? null : String(gold),
      columns: row,
      place,
    },
    replies: [{ text: reply, finished: true }],
  });
  const { reward, error = "No reward could score it." } = at(grades, 0);
  if (reward === null) throw new InputError(`${place} has no score. ${error}`);
  return { name, reward };
}

function faultsOf(check: RewardCheck, rewards: Map<string, number>): string[] {
  const rewardOf = (name: string): number => rewards.get(name) ?? Number.NaN;
  const reward = rewardOf(check.name);
  return RELATIONS.flatMap((relation) => {
    const bound = check[relation];
    if (bound === undefined) return [];
    const limit = typeof bound === "number" ? bound : rewardOf(bound);
    const { words, holds } = MEANINGS[relation];
    if (holds(reward - limit)) return [];
    const wanted =
      typeof bound === "number" ? bound : `"${bound}" (${short(limit)})`;
    return [
      `The reward check "${check.name}" scores ${short(reward)}, which should be ${words} ${wanted}.`,
    ];
  });
}

function short(reward: number): number {
  return Number(reward.toPrecision(8));
}
