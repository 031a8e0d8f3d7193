/** A learner's link to the workers for one epoch: weights go out, groups come in. */

import { abortable } from "../../lib/abortable.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Watch } from "../../lib/telemetry/events.ts";
import type { Line } from "../../lib/transport/messages.ts";
import type {
  Queues,
  WeightSink,
  Weights,
} from "../../lib/transport/transport.ts";
import { Collector } from "./collector.ts";
import type { QueueMeter } from "./dispatcher.ts";
import type { LocalModel } from "./inputs.ts";
import type { OpenPool } from "./pool.ts";
import { type PoolChannel, poolChannel } from "./pool-channel.ts";

export interface LineParts extends Watch {
  job: Job;
  model: LocalModel;
  queues: Queues;
  weights: WeightSink;
  /** The cluster's lease, or null if the worker is this process's own. */
  leaseMs: number | null;
  /** If inference servers sample. */
  pool?: OpenPool;
  meter?: QueueMeter;
}

export interface OpenLine {
  collector: Collector;
  /**
   * Rollouts issued from now on are sampled by these weights, or later ones. `free`
   * is called once they are withdrawn.
   */
  publish(
    version: number,
    weights: Weights,
    free?: () => Promise<void>,
  ): Promise<void>;
}

const LONGEST_SURVEY_MS = 2000;
/** After this many leases in which no worker could start, other jobs get a turn. */
const LEASES_OF_OUTAGE = 10;
/** Outside a cluster nobody else would take the job, and a server starts slowly. */
const POOL_OUTAGE_MS = 600_000;

/** The line's queues and weights are withdrawn when `work` ends, however it ends. */
export async function withLine<Result>(
  {
    job,
    model,
    queues,
    weights,
    leaseMs,
    pool,
    meter,
    signal,
    onEvent,
  }: LineParts,
  line: Line,
  work: (line: OpenLine) => Promise<Result>,
): Promise<Result> {
  const { maxStaleness, maxTries, timeoutSeconds } = job.rollouts;
  const patience = {
    maxTries,
    // A process's only worker has nobody to hand a slow group to.
    timeoutSeconds: leaseMs === null ? null : timeoutSeconds,
    surveyMs: Math.min(LONGEST_SURVEY_MS, (leaseMs ?? Infinity) / 4),
    outageMs:
      leaseMs === null && pool?.tenancy
        ? POOL_OUTAGE_MS
        : LEASES_OF_OUTAGE * (leaseMs ?? 0),
  };
  let newest = { ...line, version: 0 };
  const toFree = new Map<() => Promise<void>, number>();
  async function freeBefore(kept: number): Promise<void> {
    for (const [free, version] of toFree) {
      if (version >= kept) continue;
      toFree.delete(free);
      await free();
    }
  }
  let pooled: PoolChannel | undefined;
  const publish: OpenLine["publish"] = async (version, values, free) => {
    if (free) toFree.set(free, version);
    await pool?.tenancy?.publish(version, values);
    await weights.publish({ ...line, version }, values);
    newest = { ...line, version };
    // A worker that runs ahead may be in the middle of fetching the one before.
    const kept = version - Math.min(maxStaleness, 1);
    await weights.withdrawBefore({ ...line, version: kept });
    await freeBefore(kept);
    void pooled
      ?.oldestInUse()
      .then((inUse) =>
        pool?.tenancy?.retireBefore(Math.min(inUse, version - maxStaleness)),
      );
  };

  const { folder, revision } = model;
  await weights.begin(line, { name: job.model.name, revision, folder });
  const opening = queues.open(line);
  let collector: Collector | undefined;
  try {
    const opened = await abortable(opening, signal);
    pooled = pool && poolChannel(opened, pool.order);
    const channel = pooled ?? opened;
    const parts = { channel, patience, policy: () => newest, onEvent, meter };
    collector = new Collector(parts, signal);
    return await work({ collector, publish });
  } finally {
    collector?.stop();
    if (pool && pooled) pool.idle = (await pooled.oldestInUse()) === Infinity;
    const closing = opening.then((channel) => channel.close()).catch(() => {});
    // Otherwise it may still be waiting for Redis.
    if (collector) await closing;
    await weights.end(line);
    // It fails only if the engine has gone, and the weights with it.
    await freeBefore(Infinity).catch(() => {});
  }
}
