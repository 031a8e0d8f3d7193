/** The most that one submitted job may ask of services that other teams share. */

import type { OptionPath } from "./layers.ts";
import type { Problem } from "./problems.ts";
import type { Job } from "./schema.ts";

interface Demand {
  /** The option to blame. */
  path: OptionPath;
  /** Where it is more than that option's value. */
  formula?: string;
  amount: number | undefined;
  limit: number;
}

function demandsOf(job: Job): Demand[] {
  const inFlight = job.batch.prompts * (job.rollouts.maxStaleness + 1);
  const groupTokens = job.batch.replies * job.sampling.maxTokens;
  return [
    {
      path: ["batch", "prompts"],
      formula: "batch.prompts x (rollouts.maxStaleness + 1)",
      amount: inFlight,
      limit: 4096,
    },
    {
      path: ["sampling", "maxTokens"],
      formula: "batch.replies x sampling.maxTokens",
      amount: groupTokens,
      limit: 2 ** 19,
    },
    {
      path: ["batch"],
      formula:
        "batch.prompts x (rollouts.maxStaleness + 1) x batch.replies x sampling.maxTokens",
      amount: inFlight * groupTokens,
      limit: 2 ** 25,
    },
    { path: ["steps"], amount: job.steps, limit: 1_000_000 },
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
      {
        path: ["rewards", index, "timeoutSeconds"],
        amount: "timeoutSeconds" in reward ? reward.timeoutSeconds : undefined,
        limit: 3600,
      },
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
  return demandsOf(job).flatMap(({ path, formula, amount = 0, limit }) => {
    if (amount <= limit) return [];
    const message = `${formula ?? path.join(".")} is ${spelled(amount)}, over a cluster's limit of ${spelled(limit)}.`;
    return [{ path, message }];
  });
}
