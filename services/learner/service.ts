/**
 * The learner as a service: leases the job whose turn it is, trains it until it
 * ends or must be let go, and says what became of it.
 *
 * When the signal aborts, it saves the job in hand and gives it back.
 */

import type { Logger } from "pino";
import { messageOf, OutageError } from "../../lib/errors.ts";
import { logOnce } from "../../lib/service/log.ts";
import { pause } from "../../lib/service/pause.ts";
import type { StoredJob } from "../../lib/store/job-store.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { Line } from "../../lib/transport/messages.ts";
import { type Ending, endingOf, SUCCESS } from "./endings.ts";
import { reportTo } from "./job-log.ts";
import { Lease } from "./lease.ts";
import { type LeasedJobParts, trainLeasedJob } from "./leased-job.ts";
import { Leases } from "./leases.ts";
import { startPulse } from "./pulse.ts";

interface LearnerServiceParts extends LeasedJobParts {
  id: string;
  /** Tells the roster what this learner is training. */
  announce(line: Line | null): void;
  /** Why this learner cannot reach the workers, or null. */
  trouble(): string | null;
  log: Logger;
}

const LONGEST_BEAT_MS = 500;
/** After this many leases without Redis, another learner may do better. */
const LEASES_CUT_OFF = 2;

export async function serveLearner(
  parts: LearnerServiceParts,
  signal: AbortSignal,
): Promise<void> {
  const { store, leaseMs, log } = parts;
  const warn = logOnce(log);
  const leases = new Leases({
    store,
    learner: parts.id,
    leaseMs,
    onExpired: ({ id, status }, learner) =>
      log.warn({ job: id, epoch: status.epoch, learner }, "A lease has lapsed"),
    onFault: (job, error) => warn({ job }, messageOf(error)),
  });

  let working: Promise<void> | null = null;
  const finished = (): void => {
    working = null;
  };
  async function work(taken: StoredJob): Promise<void> {
    const { level } = await hold(parts, taken, signal);
    leases.ended(taken.id, level === "warn");
    // What went wrong here may not go wrong on another learner.
    if (level === "warn") await pause(leaseMs / 2, signal);
  }
  // Lapsed leases are ended by busy learners too, so a job's state stays true.
  while (!signal.aborted) {
    try {
      for (const { id } of leases.review()) {
        if (working || parts.trouble()) break;
        const taken = leases.take(id);
        if (taken) working = work(taken).finally(finished);
      }
    } catch (error) {
      warn({}, messageOf(error));
    }
    await pause(beatMs(parts), signal);
  }
  await working;
}

async function hold(
  parts: LearnerServiceParts,
  taken: StoredJob,
  draining: AbortSignal,
): Promise<Ending> {
  const line = { job: taken.id, epoch: taken.status.epoch };
  const log = parts.log.child(line);
  const warn = logOnce(log);
  const lease = new Lease(parts.store, taken);
  const cutOff = new AbortController();
  const pulse = startPulse(beatMs(parts), parts.leaseMs);
  let cutOffMs = 0;
  function beat(): void {
    try {
      pulse.keep(lease.renew());
    } catch (error) {
      warn({}, `Cannot renew the lease: ${messageOf(error)}`);
    }
    const trouble = parts.trouble();
    cutOffMs = trouble ? cutOffMs + beatMs(parts) : 0;
    if (trouble && cutOffMs > LEASES_CUT_OFF * parts.leaseMs) {
      cutOff.abort(new OutageError(trouble));
    }
  }
  beat();
  const heart = setInterval(beat, beatMs(parts));

  log.info({ team: taken.team }, "Took a job");
  parts.announce(line);
  parts.meter?.took(taken.id);
  const signal = AbortSignal.any([draining, lease.signal, cutOff.signal]);
  const report = reportTo(log, lease);
  const onEvent: OnEvent = (event) => {
    parts.meter?.observe(event);
    report(event);
  };
  const ending = await trainLeasedJob(parts, taken, { signal, onEvent }).then(
    () => SUCCESS,
    (error) => endingOf(error, draining.aborted),
  );
  parts.announce(null);
  parts.meter?.letGo(ending);
  log[ending.level]({ reason: ending.reason }, ending.message);
  await release(lease, ending, parts, draining, warn);
  clearInterval(heart);
  pulse.stop();
  return ending;
}

/** On a full disk, waits for room. A learner that is draining lets the lease lapse. */
async function release(
  lease: Lease,
  ending: Ending,
  parts: LearnerServiceParts,
  draining: AbortSignal,
  warn: ReturnType<typeof logOnce>,
): Promise<void> {
  do {
    try {
      return lease.release(ending.change);
    } catch (error) {
      warn({}, `Cannot let the job go: ${messageOf(error)}`);
      await pause(beatMs(parts), draining);
    }
  } while (!draining.aborted);
}

function beatMs({ leaseMs }: LearnerServiceParts): number {
  return Math.min(LONGEST_BEAT_MS, leaseMs / 6);
}
