/** What is left of a job, which ends at the first of its limits that it reaches. */

import type { Job } from "../job/schema.ts";
import type { Clock } from "./clock.ts";
import { updatesOf } from "./minibatches.ts";

export interface Remaining {
  /** Fewer may be taken, if prompts are filtered and the data runs out. */
  steps: number;
  updates: number;
  /** Places in the data order. Infinite without `data.passes`. */
  prompts: number;
}

/** So many passes over so many rows, and at least one row. */
export function placesIn(passes: number, rows: number): number {
  // 0.29 x 100 is just under 29.
  return Math.max(1, Math.floor(passes * rows + 1e-9));
}

export function remaining(job: Job, rows: number, done: Clock): Remaining {
  const { passes } = job.data;
  const size = job.batch.prompts;
  const perStep = updatesOf(job, size);
  const left = (limit: number | null, used: number): number =>
    Math.max(0, (limit ?? Infinity) - used);
  const prompts = left(passes && placesIn(passes, rows), done.prompts);
  const allowed = left(job.maxUpdates, done.updates);
  const steps = Math.min(
    left(job.steps, done.steps),
    Math.ceil(prompts / size),
    Math.ceil(allowed / perStep),
  );
  if (steps === 0) return { steps, updates: 0, prompts };
  const last = Math.min(size, prompts - (steps - 1) * size);
  const updates = (steps - 1) * perStep + updatesOf(job, last);
  return { steps, updates: Math.min(updates, allowed), prompts };
}
