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
import type { LocalModel } from "./inputs.ts";
import type { QueueMeter } from "./meter.ts";
import type { Patience } from "./pending.ts";

export interface LineParts extends Watch {
  job: Job;
  model: LocalModel;
  queues: Pick<Queues, "open">;
  weights: WeightSink;
  /** The cluster's lease, or null if the worker is this process's own. */
  leaseMs: number | null;
  /** How long the job waits while no worker can start. The default goes by the lease. */
  outageMs?: number;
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

/** The line's queues and weights are withdrawn when `work` ends, however it ends. */
export async function withLine<Result>(
  parts: LineParts,
  line: Line,
  work: (line: OpenLine) => Promise<Result>,
): Promise<Result> {
  const { job, model, queues, weights, meter, signal, onEvent } = parts;
  let newest = { ...line, version: 0 };
  const toFree = new Map<() => Promise<void>, number>();
  async function freeBefore(kept: number): Promise<void> {
    for (const [free, version] of toFree) {
      if (version >= kept) continue;
      toFree.delete(free);
      await free();
    }
  }
  const publish: OpenLine["publish"] = async (version, values, free) => {
    if (free) toFree.set(free, version);
    await weights.publish({ ...line, version }, values);
    newest = { ...line, version };
    // A worker that runs ahead may be in the middle of fetching the one before.
    const kept = version - Math.min(job.rollouts.maxStaleness, 1);
    await weights.withdrawBefore({ ...line, version: kept });
    await freeBefore(kept);
  };

  const { folder, revision } = model;
  await weights.begin(line, { name: job.model.name, revision, folder });
  const opening = queues.open(line);
  let collector: Collector | undefined;
  try {
    const channel = await abortable(opening, signal);
    const patience = patienceOf(parts);
    collector = new Collector(
      { channel, patience, policy: () => newest, onEvent, meter },
      signal,
    );
    return await work({ collector, publish });
  } finally {
    collector?.stop();
    const closing = opening.then((channel) => channel.close()).catch(() => {});
    // Otherwise it may still be waiting for Redis.
    if (collector) await closing;
    await weights.end(line);
    // It fails only if the engine has gone, and the weights with it.
    await freeBefore(Infinity).catch(() => {});
  }
}

function patienceOf({ job, leaseMs, outageMs }: LineParts): Patience {
  const { maxTries, timeoutSeconds } = job.rollouts;
  return {
    maxTries,
    // A process's only worker has nobody to hand a slow group to.
    timeoutSeconds: leaseMs === null ? null : timeoutSeconds,
    surveyMs: Math.min(LONGEST_SURVEY_MS, (leaseMs ?? Infinity) / 4),
    outageMs: outageMs ?? LEASES_OF_OUTAGE * (leaseMs ?? 0),
  };
}
