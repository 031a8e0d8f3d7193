/**
 * The rollout worker: takes rollouts, samples their replies, has them graded and
 * answers each with a group or a failure. It keeps nothing but loaded weights, and
 * no job's fault ends it.
 */

import { setMaxListeners } from "node:events";
import { messageOf, OutageError } from "../../lib/errors.ts";
import { NO_SERVERS, type Servers } from "../../lib/servers/registry.ts";
import { pause } from "../../lib/service/pause.ts";
import type { Outcome } from "../../lib/transport/messages.ts";
import type { Queues } from "../../lib/transport/transport.ts";
import type { EpisodeParts } from "./episodes.ts";
import { HeldBatch } from "./held-batch.ts";
import { answerOnModel, type ModelParts } from "./model-batch.ts";
import { type CacheParts, PolicyCache } from "./policy-cache.ts";
import { answerOnPool, type PoolParts } from "./pool-batch.ts";
import { Pools, type PoolsOptions } from "./pools.ts";

export { oneModel } from "./models.ts";

/** Enough to keep the engine's batch full, and few enough to show progress. */
const BATCH_LIMIT = 128;
/** A worker that can only fail must not take rollouts faster than one that works. */
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

interface WorkerParts extends CacheParts, EpisodeParts {
  queues: Pick<Queues, "take">;
  /** The servers file, for jobs that name a pool. */
  servers?: Servers;
  poolOptions?: PoolsOptions;
  /** The most rollouts in a batch. The default is 128. */
  batchLimit?: number;
  /** How long the batch in hand may go on after the abort. The default is 0. */
  drainMs?: number;
}

type Worker = WorkerParts & ModelParts & PoolParts;

/** Works until the signal aborts, then gives back what it had not finished. */
export async function runWorker(
  parts: WorkerParts,
  signal: AbortSignal,
): Promise<void> {
  const { drainMs = 0, onEvent } = parts;
  const pools = new Pools(parts.servers ?? NO_SERVERS, parts.poolOptions);
  const worker = { ...parts, pools, policies: new PolicyCache(parts) };
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let draining: NodeJS.Timeout | undefined;
  const drain = (): void => {
    if (drainMs > 0) draining = setTimeout(() => stop.abort(), drainMs);
    else stop.abort();
  };
  signal.addEventListener("abort", drain);
  const work = (onSampled: () => void): Promise<boolean> =>
    workOnce(worker, { signal, stop: stop.signal, onSampled }).catch(
      (error) => {
        if (signal.aborted) return false;
        if (!(error instanceof OutageError)) throw error;
        onEvent?.({ type: "trouble", message: error.message });
        return false;
      },
    );
  try {
    let pauseMs = 0;
    // One batch is graded while the next is sampled.
    let grading = Promise.resolve(true);
    while (!signal.aborted) {
      const before = grading;
      const sampled = await new Promise<boolean>((resolve, reject) => {
        grading = work(() => resolve(true));
        grading.then(resolve, reject);
      });
      const well = (await before) && sampled;
      // Each failure slows the worker once.
      if (!sampled) grading = Promise.resolve(true);
      pauseMs = well
        ? 0
        : Math.min(2 * pauseMs || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
      if (!well) await pause(pauseMs, signal);
    }
    await grading;
  } finally {
    signal.removeEventListener("abort", drain);
    clearTimeout(draining);
    worker.policies.clear();
    await pools.close();
  }
}

/** False if the batch gave no group. */
async function workOnce(
  worker: Worker,
  {
    signal,
    stop,
    onSampled,
  }: { signal: AbortSignal; stop: AbortSignal; onSampled(): void },
): Promise<boolean> {
  const { queues, batchLimit = BATCH_LIMIT, onEvent } = worker;
  const batch = await queues.take(batchLimit, signal);
  try {
    // A suspect is answered before the next batch can crash the worker under it.
    const suspect = batch.rollouts.some(({ alone }) => alone);
    const hooks = { stop, onEvent, onSampled: suspect ? () => {} : onSampled };
    const outcomes = await answer(worker, new HeldBatch(batch, hooks));
    return outcomes.some(({ type }) => type === "group");
  } catch (error) {
    throw new OutageError(`A batch was given back: ${messageOf(error)}`);
  } finally {
    await batch.release();
  }
}

function answer(worker: Worker, batch: HeldBatch): Promise<Outcome[]> {
  const { pool } = batch.newest;
  if (pool?.served) return answerOnPool(worker, batch, pool.name, pool.served);
  return answerOnModel(worker, batch, () =>
    pool ? worker.pools.models(pool.name) : worker.models,
  );
}
