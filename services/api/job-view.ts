/** Finds a team's jobs, and says of each what its folder holds now. */

import { join } from "node:path";
import type { FastifyBaseLogger, FastifyRequest } from "fastify";
import { z } from "zod";
import {
  isOver,
  type JobSummary,
  type JobView,
} from "../../lib/api/schemas.ts";
import { InputError, isSystemError, OutageError } from "../../lib/errors.ts";
import { logName } from "../../lib/runs/logs.ts";
import { readSummary } from "../../lib/runs/results.ts";
import { readStatus } from "../../lib/store/history.ts";
import type { JobStore, StoredJob } from "../../lib/store/job-store.ts";
import type { Context } from "./context.ts";
import { readLastLine } from "./log-pages.ts";
import { Refusal } from "./refusals.ts";
import { withoutPaths, withPlainError } from "./server-paths.ts";

export const jobParamsSchema = z.object({ id: z.string() });

const stepSchema = z.object({ step: z.int(), stepsLeft: z.int().optional() });

export function noSuchJob(): Refusal {
  return new Refusal(
    "job-not-found",
    "Your team has no job with this id. GET /v1/jobs lists those that it has.",
  );
}

/** The job that the URL names. Another team's is not found. */
export function findJob(
  store: JobStore,
  { team, params }: { team: string; params: { id: string } },
): StoredJob {
  let stored: StoredJob | null;
  try {
    stored = store.get(params.id);
  } catch (cause) {
    if (cause instanceof OutageError) throw cause;
    const detail = `The record of ${params.id} is damaged. The API's log names the file, for the operator.`;
    throw new Refusal("job-damaged", detail, { cause });
  }
  if (stored?.team === team) return stored;
  // A store that has gone must not pass for one without this job.
  if (!stored) jobIds(store);
  throw noSuchJob();
}

export function jobIds(store: JobStore): string[] {
  try {
    return store.ids();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new OutageError(`The run store cannot be read (${code}).`);
  }
}

/** Those whose record is damaged are logged and left out. */
export function jobsOf(
  store: JobStore,
  { team, log }: Pick<FastifyRequest, "team" | "log">,
): StoredJob[] {
  return jobIds(store).flatMap((id) => {
    const stored = unlessDamaged(() => store.get(id), id, log);
    return stored?.team === team ? [stored] : [];
  });
}

/** What cannot be read of a job's progress is logged, and shown as absent. */
export function viewOf(
  stored: StoredJob,
  context: Context,
  log: FastifyBaseLogger,
): JobView {
  const { id, job, status, createdAt } = stored;
  const { store, registry } = context;
  const metrics = join(store.runFolder(id), logName("metrics"));
  const read = <T>(part: () => T): T | null => unlessDamaged(part, id, log);
  const last = read(() => readLastLine(metrics, stepSchema));
  const { step = 0, stepsLeft } = last ?? {};
  return {
    id,
    name: job.name,
    model: job.model.name,
    priority: job.priority,
    state: status.state,
    error: status.error && withoutPaths(status.error, registry),
    learner: status.learner,
    epoch: status.epoch,
    step,
    steps: stepsLeft === undefined ? (job.steps ?? step) : step + stepsLeft,
    createdAt,
    startedAt: read(() => startOf(stored, store)),
    updatedAt: status.at,
    finishedAt: isOver(status) ? status.at : null,
    summary:
      status.state === "succeeded" ? read(() => summaryOf(id, context)) : null,
  };
}

/** Epochs only rise, so the first status that has one is found by halving. */
function startOf({ id, status }: StoredJob, store: JobStore): string | null {
  if (status.epoch === 0) return null;
  let first = status;
  for (let before = 1; first.sequence - before > 1; ) {
    const middle = Math.floor((before + first.sequence) / 2);
    const probed = readStatus(store.historyFolder(id), middle);
    if (probed.epoch > 0) first = probed;
    else before = middle;
  }
  return first.at;
}

function summaryOf(id: string, { store, registry }: Context): JobSummary {
  const summary = readSummary(store.runFolder(id));
  const examples = summary.examples.map(({ before, after }) => ({
    before: before && withPlainError(before, registry),
    after: withPlainError(after, registry),
  }));
  return { ...summary, examples };
}

function unlessDamaged<T>(
  read: () => T,
  job: string,
  log: FastifyBaseLogger,
): T | null {
  try {
    return read();
  } catch (error) {
    const onDisk = isSystemError(error);
    if (!(onDisk || error instanceof InputError)) throw error;
    log.warn({ job, cause: error.message }, "A job's file cannot be read");
    return null;
  }
}
