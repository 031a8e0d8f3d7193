/** Scores replies. A reward that fails marks the grade, and never counts as a 0. */

import { at, sum } from "../../lib/arrays.ts";
import { messageOf } from "../../lib/errors.ts";
import type { RewardSettings } from "../../lib/job/schema.ts";
import type { RewardInput } from "../../lib/rewards/define.ts";
import type {
  Grade,
  GradeRequest,
  Grader,
  Outcome,
} from "../../lib/rewards/grading.ts";
import { failed } from "../../lib/rewards/outcome.ts";
import { type GraderOptions, Resources } from "../../lib/rewards/resources.ts";
import { type Call, typeOf } from "../../lib/rewards/table.ts";

export function createGrader(options: GraderOptions = {}): Grader {
  const resources = new Resources(options);

  return {
    async check(rewards): Promise<void> {
      for (const reward of rewards)
        await typeOf(reward).check?.(reward, resources);
    },
    async grade(request, signal): Promise<Grade[]> {
      const { rewards, replies, step, steps } = request;
      const call = { resources, progress: { step, steps }, signal };
      const outcomes = await Promise.all(
        rewards.map((reward) => scoredBy(reward, request, call)),
      );
      // What was stopped has not failed.
      resources.closed.throwIfAborted();
      signal?.throwIfAborted();
      return replies.map((_, reply) =>
        gradeOf(
          rewards,
          outcomes.map((ofReward) => at(ofReward, reply)),
        ),
      );
    },
    run: (program, signal) => resources.sandbox.run(program, signal),
    close: () => resources.close(),
  };
}

async function scoredBy(
  reward: RewardSettings,
  request: GradeRequest,
  call: Call,
): Promise<Outcome[]> {
  const inputs = inputsOf(request, reward);
  try {
    return await typeOf(reward).score(inputs, reward, call);
  } catch (error) {
    return inputs.map(() => failed(messageOf(error)));
  }
}

function inputsOf(
  { row, replies }: GradeRequest,
  reward: RewardSettings,
): RewardInput[] {
  const { messages, gold, columns } = row;
  const prompt =
    messages.findLast(({ role }) => role === "user")?.content ?? "";
  const options = "options" in reward ? reward.options : undefined;
  return replies.map(({ text, finished, ids, episode }) => ({
    reply: text,
    finished,
    ids,
    episode,
    prompt,
    messages,
    gold,
    row: columns,
    options,
  }));
}

/** `outcomes` has one entry for each reward. */
function gradeOf(rewards: RewardSettings[], outcomes: Outcome[]): Grade {
  const terms: number[] = [];
  const parts: [string, number | null][] = [];
  const reasons: [string, string][] = [];
  const errors: string[] = [];
  for (const [index, { name, weight }] of rewards.entries()) {
    const { score, parts: own = {}, reason, error } = at(outcomes, index);
    if (score !== null) terms.push(weight * score);
    parts.push([name, score]);
    for (const [part, value] of Object.entries(own)) {
      parts.push([`${name}/${part}`, value]);
    }
    if (reason !== undefined) reasons.push([name, reason]);
    if (error !== undefined) errors.push(`Reward "${name}": ${error}`);
  }
  const { score, correct, answer } = at(outcomes, 0);
  return {
    reward: errors.length > 0 || terms.length === 0 ? null : sum(terms),
    parts: Object.fromEntries(parts),
    correct: correct ?? (score ?? 0) >= 1,
    ...(reasons.length > 0 && { reasons: Object.fromEntries(reasons) }),
    ...(answer !== undefined && { answer }),
    ...(errors.length > 0 && { error: errors.join("\n") }),
  };
}
