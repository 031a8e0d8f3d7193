/** Trains a job of the run store, with an engine of its own, under one epoch. */

import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import { checkSandbox } from "../../lib/environments/environments.ts";
import { OutageError } from "../../lib/errors.ts";
import { placeJob, type Registry } from "../../lib/job/admission.ts";
import type { Job } from "../../lib/job/schema.ts";
import { withLoggers } from "../../lib/loggers/loggers.ts";
import { checkRewards } from "../../lib/rewards/checks.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { isRunFolder, readRecord } from "../../lib/runs/record.ts";
import { isFinished } from "../../lib/runs/results.ts";
import { RunWriter } from "../../lib/runs/writer.ts";
import { NO_SERVERS } from "../../lib/servers/registry.ts";
import type { JobStore, StoredJob } from "../../lib/store/job-store.ts";
import type { Watch } from "../../lib/telemetry/events.ts";
import type {
  GraderClient,
  Queues,
  WeightSink,
} from "../../lib/transport/transport.ts";
import { inputsFor } from "./inputs.ts";
import { runLearner } from "./learner.ts";
import type { LearnerMeter } from "./meter.ts";
import { pinnedBy, withEngine } from "./set-up.ts";
import { whileAnswering } from "./watchdog.ts";

export interface LeasedJobParts {
  store: JobStore;
  registry: Registry;
  queues: Queues;
  weights: WeightSink;
  grader: GraderClient;
  leaseMs: number;
  /** For the engine, unless a job asks for fewer. */
  threads: number;
  meter?: LearnerMeter;
}

const GRADER_PAUSE_MS = 500;

export async function trainLeasedJob(
  parts: LeasedJobParts,
  { id, team, job: submitted, status }: StoredJob,
  watch: Watch,
): Promise<void> {
  const folder = parts.store.runFolder(id);
  const fence = claimEpoch(folder, status.epoch);
  try {
    // Its last learner died between finishing and saying so.
    if (isFinished(folder)) return;
    const job = placeJob(submitted, team, parts.registry);
    const record = isRunFolder(folder) ? readRecord(folder) : null;
    const inputs = await inputsFor(job, { folder, record }, watch);
    await waitForGrader(parts.grader, job, watch);

    // Not the plan of the last epoch, which may have been on another machine.
    const threads = Math.min(parts.threads, job.engine.threads ?? Infinity);
    const plan = { ...job.engine, threads };
    const learning = { ...watch, samples: false };
    await withEngine(inputs, plan, learning, async ({ engine, prompts }) => {
      const { model } = inputs;
      const pinned = pinnedBy(inputs, engine);
      const run = new RunWriter(fence, { job: submitted, pinned });
      const { servers = NO_SERVERS } = parts.registry;
      const own = { jobId: id, job, model, prompts, engine, run, servers };
      const logging = { ...watch, job: submitted, fence, servers, name: id };
      await withLoggers(logging, (onEvent) =>
        whileAnswering(engine, watch.signal, (signal) =>
          runLearner({ ...parts, ...own, signal, onEvent }),
        ),
      );
    });
  } finally {
    fence.release();
  }
}

/** Has one check the job's rewards and its sandbox, however long it takes to come. */
async function waitForGrader(
  grader: GraderClient,
  job: Job,
  { signal, onEvent }: Watch,
): Promise<void> {
  const notify = (message: string): void =>
    onEvent({ type: "notice", message });
  for (let tries = 0; ; tries++) {
    try {
      await abortable(checkRewards(grader, job, notify), signal);
      await abortable(checkSandbox(job, grader), signal);
      return;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof OutageError)) throw error;
      const message = `Waiting for a grader. ${error.message}`;
      if (tries === 0) notify(message);
      await abortable(sleep(GRADER_PAUSE_MS), signal);
    }
  }
}
