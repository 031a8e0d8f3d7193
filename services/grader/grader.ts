/**
 * Scores replies. Built-in rewards run here, and each user's module in a process
 * of its own. A reward that fails marks the grade, and never counts as a 0.
 */

import { at, sum } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import type { RewardSettings } from "../../lib/job/schema.ts";
import type { RewardInput } from "../../lib/rewards/define.ts";
import type {
  Grade,
  GradeRequest,
  Grader,
  Outcome,
} from "../../lib/rewards/grading.ts";
import { RewardModule } from "../../lib/rewards/module/reward-module.ts";
import { scoreNumber } from "../../lib/rewards/number.ts";

/** `environment` is that of the modules' processes. The default is our own. */
export function createGrader(environment?: NodeJS.ProcessEnv): Grader {
  const modules = new Map<string, RewardModule>();
  let closed = false;

  function moduleAt(path: string): RewardModule {
    if (closed) throw new CohortError("The grader was closed.");
    const module = modules.get(path) ?? new RewardModule(path, environment);
    modules.set(path, module);
    return module;
  }

  async function outcomesOf(
    reward: RewardSettings,
    request: GradeRequest,
    signal: AbortSignal | undefined,
  ): Promise<Outcome[]> {
    switch (reward.type) {
      case "number":
        return request.replies.map((reply) => ({
          score: scoreNumber(reply, request.row.gold),
        }));
      case "module":
        return moduleAt(reward.path).score(
          inputsOf(request),
          reward.timeoutSeconds,
          signal,
        );
      default:
        throw new CohortError(`No grader for ${reward.type}.`);
    }
  }

  return {
    async check(rewards): Promise<void> {
      for (const reward of rewards) {
        if (reward.type !== "module") continue;
        await moduleAt(reward.path).check(reward.timeoutSeconds);
      }
    },
    async grade(request, signal): Promise<Grade[]> {
      const outcomes = await Promise.all(
        request.rewards.map((reward) => outcomesOf(reward, request, signal)),
      );
      return request.replies.map((_, reply) =>
        gradeOf(
          request.rewards,
          outcomes.map((ofReward) => at(ofReward, reply)),
        ),
      );
    },
    async run(): Promise<never> {
      throw new CohortError("This grader has no sandbox.");
    },
    async close(): Promise<void> {
      closed = true;
      await Promise.all([...modules.values()].map((module) => module.close()));
    },
  };
}

function inputsOf({ row, replies }: GradeRequest): RewardInput[] {
  const { messages, gold, columns } = row;
  const prompt =
    messages.findLast(({ role }) => role === "user")?.content ?? "";
  return replies.map(({ text, finished }) => ({
    reply: text,
    finished,
    prompt,
    messages,
    gold,
    row: columns,
  }));
}

/** `outcomes` has one entry for each reward. */
function gradeOf(rewards: RewardSettings[], outcomes: Outcome[]): Grade {
  const parts = rewards.map((reward, i) => ({ ...reward, ...at(outcomes, i) }));
  const terms = parts.flatMap(({ score, weight }) =>
    score === null ? [] : [weight * score],
  );
  const errors = parts.flatMap(({ name, error }) =>
    error === undefined ? [] : [`Reward "${name}": ${error}`],
  );
  const failed = errors.length > 0;
  return {
    reward: failed || terms.length === 0 ? null : sum(terms),
    parts: Object.fromEntries(parts.map(({ name, score }) => [name, score])),
    correct: (at(parts, 0).score ?? 0) >= 1,
    ...(failed && { error: errors.join("\n") }),
  };
}
