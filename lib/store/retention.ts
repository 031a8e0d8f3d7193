/** Deletes the jobs that ended long ago. Several APIs may do so at once. */

import { setImmediate } from "node:timers/promises";
import { pause } from "../service/pause.ts";
import { isOver, type Status } from "./history.ts";
import type { JobStore, StoredJob } from "./job-store.ts";

const DAY_MS = 24 * 3600 * 1000;
const SWEEP_MS = 3600 * 1000;

interface RetentionParts {
  store: JobStore;
  days: number;
  onDeleted(job: StoredJob): void;
  /** A job, or with no id the store, that cannot be read or changed. */
  onFault(error: unknown, id?: string): void;
}

/** At once, and then every hour until the signal aborts. */
export async function enforceRetention(
  parts: RetentionParts,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await deleteExpired(parts, signal).catch(parts.onFault);
    await pause(SWEEP_MS, signal);
  }
}

async function deleteExpired(
  { store, days, onDeleted, onFault }: RetentionParts,
  signal: AbortSignal,
): Promise<void> {
  for (const id of store.ids()) {
    // Requests are answered between jobs.
    await setImmediate();
    if (signal.aborted) return;
    try {
      const job = store.get(id);
      if (!job || !isExpired(job.status, days)) continue;
      if (job.status.state === "failed" && !cancel(store, job)) continue;
      store.remove(id);
      onDeleted(job);
    } catch (error) {
      onFault(error, id);
    }
  }
}

/** A failed job can be resumed, and a cancelled one cannot. False if a resume came first. */
function cancel(store: JobStore, { id, status }: StoredJob): boolean {
  const changed = store.change(id, ({ sequence }) =>
    sequence === status.sequence ? { state: "cancelled" } : null,
  );
  return changed?.status.state === "cancelled";
}

/** A paused job is not over: someone means to come back to it. */
function isExpired(status: Status, days: number): boolean {
  return isOver(status) && Date.now() - Date.parse(status.at) > days * DAY_MS;
}
