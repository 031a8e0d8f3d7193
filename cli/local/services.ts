/**
 * The services in one process: a grader and a rollout worker behind the in-memory
 * transport, and one engine that the worker shares with whoever drives them.
 */

import { abortable } from "../../lib/abortable.ts";
import type { EnginePlan } from "../../lib/engine/engine.ts";
import { Environments } from "../../lib/environments/environments.ts";
import { checkPool } from "../../lib/pools/pool.ts";
import { checkRewards } from "../../lib/rewards/checks.ts";
import {
  localServers,
  NO_SERVERS,
  type Servers,
} from "../../lib/servers/registry.ts";
import type { Watch } from "../../lib/telemetry/events.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { createGrader } from "../../services/grader/grader.ts";
import type { Inputs } from "../../services/learner/inputs.ts";
import type { LineParts } from "../../services/learner/line.ts";
import { type SetUp, withEngine } from "../../services/learner/set-up.ts";
import { oneModel, runWorker } from "../../services/rollout-worker/worker.ts";

type LocalServices = SetUp &
  LineParts & { servers: Servers; workerOnly: boolean };

/** A caller that gives `weights` can read each version as it is published. */
type LocalWatch = Watch & { weights?: MemoryWeights };

/** Everything that it starts is stopped when `drive` ends, however it ends. */
export async function withServices<Result>(
  inputs: Inputs,
  plan: Partial<EnginePlan>,
  { signal: given, onEvent, weights: read }: LocalWatch,
  drive: (services: LocalServices) => Promise<Result>,
): Promise<Result> {
  const { job, model } = inputs;
  const samples = job.rollouts.pool === null;
  const servers = samples ? NO_SERVERS : localServers();
  checkPool(job, servers);
  const weights = read ?? new MemoryWeights();
  const stop = new AbortController();
  const fail = (error: unknown): void => stop.abort(error);
  const watch = { signal: AbortSignal.any([given, stop.signal]), onEvent };
  const grader = createGrader();
  const environments = new Environments();
  const checked = Promise.all([
    checkRewards(grader, job, (message) =>
      onEvent({ type: "notice", message }),
    ),
    environments.check(job, grader),
  ]);
  checked.catch(fail);

  try {
    return await withEngine(
      inputs,
      plan,
      { ...watch, samples },
      async (setUp) => {
        await abortable(checked, watch.signal);
        const { engine, tokenizer } = setUp;
        const { queues } = memoryCoordination();
        const models = oneModel(engine, tokenizer);
        const poolOptions = { threads: engine.plan.threads };
        const working = runWorker(
          {
            queues,
            weights,
            grader,
            models,
            environments,
            servers,
            poolOptions,
          },
          watch.signal,
        ).catch(fail);
        const line = { job, model, queues, weights, servers, leaseMs: null };
        const services = { ...setUp, ...line, ...watch, workerOnly: !read };
        return drive(services).finally(async () => {
          stop.abort();
          // It may have a server of its own to stop.
          await working;
        });
      },
    );
  } finally {
    await environments.close();
    await grader.close();
  }
}
