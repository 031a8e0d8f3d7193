/** A job as the API shows it: its status, and what its folder holds now. */

import { join } from "node:path";
import type { FastifyBaseLogger } from "fastify";
import { z } from "zod";
import type { JobSummary, JobView } from "../../lib/api/schemas.ts";
import { logName } from "../../lib/runs/logs.ts";
import { readSummary } from "../../lib/runs/results.ts";
import { isOver, readStatus } from "../../lib/store/history.ts";
import type { JobStore, StoredJob } from "../../lib/store/job-store.ts";
import type { Context } from "./context.ts";
import { readLastLine } from "./log-pages.ts";
import { withoutPaths, withPlainError } from "./server-paths.ts";
import { unlessDamaged } from "./team-jobs.ts";

const stepSchema = z.object({ step: z.int(), stepsLeft: z.int().optional() });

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
