/** The most that one submitted job may ask of services that other teams share. */

import type { OptionPath } from "./layers.ts";
import type { Problem } from "./problems.ts";
import type { Job, RewardSettings } from "./schema.ts";

interface Demand {
  /** The option to blame. */
  path: OptionPath;
  /** Where it is more than that option's value. */
  formula?: string;
  amount: number | null | undefined;
  limit: number;
}

/** Each of these runs in one process that every job shares. */
const SHARED_REWARDS = ["math", "regex", "json"];

/** Of whichever of these options the reward has. */
function limitsOf({ type }: RewardSettings): Record<string, number> {
  return {
    timeoutSeconds: SHARED_REWARDS.includes(type) ? 30 : 3600,
    memoryMegabytes: 4096,
    processes: 64,
    concurrency: 64,
  };
}

/** The most tokens that one reply or episode brings. */
function replyLength({
  sampling,
  environment,
}: Job): [blamed: OptionPath, formula: string, tokens: number] {
  if (!environment) {
    return [
      ["sampling", "maxTokens"],
      "sampling.maxTokens",
      sampling.maxTokens,
    ];
  }
  const { maxTokens, maxTurns, history } = environment;
  const path = ["environment", "maxTokens"];
  return history
    ? [path, "environment.maxTokens", maxTokens]
    : [
        path,
        "environment.maxTokens x environment.maxTurns",
        maxTokens * maxTurns,
      ];
}

function demandsOf(job: Job): Demand[] {
  const inFlight = job.batch.prompts * (job.rollouts.maxStaleness + 1);
  const [lengthPath, length, tokens] = replyLength(job);
  const groupTokens = job.batch.replies * tokens;
  return [
    {
      path: ["batch", "prompts"],
      formula: "batch.prompts x (rollouts.maxStaleness + 1)",
      amount: inFlight,
      limit: 4096,
    },
    {
      path: lengthPath,
      formula: `batch.replies x ${length}`,
      amount: groupTokens,
      limit: 2 ** 19,
    },
    {
      path: ["batch"],
      formula: `batch.prompts x (rollouts.maxStaleness + 1) x batch.replies x ${length}`,
      amount: inFlight * groupTokens,
      limit: 2 ** 25,
    },
    {
      path: ["eval", "replies"],
      formula: `eval.replies x ${length}`,
      amount: job.eval.replies * tokens,
      limit: 2 ** 19,
    },
    { path: ["steps"], amount: job.steps, limit: 1_000_000 },
    { path: ["maxUpdates"], amount: job.maxUpdates, limit: 10_000_000 },
    { path: ["data", "passes"], amount: job.data.passes, limit: 10_000 },
    { path: ["sft", "steps"], amount: job.sft?.steps, limit: 1_000_000 },
    { path: ["sft", "passes"], amount: job.sft?.passes, limit: 10_000 },
    { path: ["sft", "batch"], amount: job.sft?.batch, limit: 4096 },
    {
      path: ["rollouts", "maxTries"],
      amount: job.rollouts.maxTries,
      limit: 10,
    },
    { path: ["checkpoint", "keep"], amount: job.checkpoint.keep, limit: 100 },
    {
      path: ["engine", "cacheTokens"],
      amount: job.engine.cacheTokens,
      limit: 2 ** 20,
    },
    {
      path: ["engine", "microBatchTokens"],
      amount: job.engine.microBatchTokens,
      limit: 2 ** 17,
    },
    ...job.rewards.flatMap((reward, index) => [
      ...Object.entries(limitsOf(reward)).map(([key, limit]) => ({
        path: ["rewards", index, key],
        amount: Reflect.get(reward, key),
        limit,
      })),
      {
        // Every reply of every group carries it.
        path: ["rewards", index, "name"],
        formula: `The length of rewards.${index}.name`,
        amount: reward.name.length,
        limit: 100,
      },
    ]),
  ];
}

export function excessDemands(job: Job): Problem[] {
  const spelled = (count: number): string => count.toLocaleString("en");
  return demandsOf(job).flatMap(({ path, formula, amount, limit }) => {
    if (!amount || amount <= limit) return [];
    const message = `${formula ?? path.join(".")} is ${spelled(amount)}, over a cluster's limit of ${spelled(limit)}.`;
    return [{ path, message }];
  });
}
