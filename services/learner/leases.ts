/**
 * Which learner has which job. A lease is a status in the job's history that names
 * the learner, and is kept by touching the newest status's file. Others judge it
 * by how long they have seen that file unchanged, so no two clocks need agree.
 *
 * A lease only keeps learners from wasting work. The run folder's fence is what
 * keeps one that has lost its lease from doing harm.
 */

import { closeSync, fstatSync, openSync } from "node:fs";
import { historyFile, type Status } from "../../lib/store/history.ts";
import type { JobStore, StoredJob } from "../../lib/store/job-store.ts";
import { afterCrash } from "./endings.ts";

/** The longest that a learner passes over a job that it keeps giving back. */
const MAX_REST_LEASES = 8;

interface LeasesParts {
  store: JobStore;
  /** This learner's id. */
  learner: string;
  leaseMs: number;
  onExpired(job: StoredJob, learner: string): void;
  /** A job that cannot be read or changed. The others go on. */
  onFault(id: string, error: unknown): void;
}

export class Leases {
  readonly #parts: LeasesParts;
  /** Jobs that can never run again, and so need no second look. */
  #over = new Set<string>();
  readonly #setbacks = new Map<string, { count: number; restUntil: number }>();
  #heartbeats = new Map<string, { mark: string; since: number }>();

  constructor(parts: LeasesParts) {
    this.#parts = parts;
  }

  /** Ends the leases that have lapsed, and gives the jobs that wait, in turn. */
  review(): StoredJob[] {
    const { store, onFault } = this.#parts;
    const ids = store.ids();
    this.#over = new Set(ids.filter((id) => this.#over.has(id)));
    const open = ids.filter((id) => !this.#over.has(id));
    this.#heartbeats = new Map(
      [...this.#heartbeats].filter(([id]) => open.includes(id)),
    );
    for (const id of this.#setbacks.keys()) {
      if (!open.includes(id)) this.#setbacks.delete(id);
    }
    return open
      .flatMap((id) => {
        try {
          return this.#ifWaiting(id) ?? [];
        } catch (error) {
          onFault(id, error);
          return [];
        }
      })
      .sort(
        (a, b) =>
          b.job.priority - a.job.priority ||
          a.createdAt.localeCompare(b.createdAt),
      );
  }

  /** Null if another learner was quicker, or the job no longer waits. */
  take(id: string): StoredJob | null {
    const { store, learner } = this.#parts;
    let epoch = 0;
    const stored = store.change(id, (status) => {
      if (!isWaiting(status)) return null;
      epoch = status.epoch + 1;
      return { state: "running", error: null, learner, epoch };
    });
    const ours =
      stored?.status.learner === learner && stored.status.epoch === epoch;
    return ours ? stored : null;
  }

  /** From its second setback in a row a job rests, so that it holds no other up. */
  ended(id: string, setback: boolean): void {
    const count = this.#setbacks.get(id)?.count ?? 0;
    const restMs = Math.min(count, MAX_REST_LEASES) * this.#parts.leaseMs;
    const restUntil = performance.now() + restMs;
    if (setback) this.#setbacks.set(id, { count: count + 1, restUntil });
    else this.#setbacks.delete(id);
  }

  #ifWaiting(id: string): StoredJob | null {
    let stored = this.#parts.store.get(id);
    if (stored?.status.learner) stored = this.#endIfLapsed(stored);
    if (!stored || stored.status.learner) return null;
    const { state } = stored.status;
    if (state === "succeeded" || state === "cancelled") this.#over.add(id);
    const resting =
      performance.now() < (this.#setbacks.get(id)?.restUntil ?? 0);
    return isWaiting(stored.status) && !resting ? stored : null;
  }

  #endIfLapsed(stored: StoredJob): StoredJob | null {
    const { store, leaseMs, onExpired } = this.#parts;
    const { id, status } = stored;
    const file = historyFile(store.historyFolder(id), status.sequence);
    const mark = `${status.sequence}@${modifiedAt(file)}`;
    const now = performance.now();
    const last = this.#heartbeats.get(id);
    if (last?.mark !== mark) this.#heartbeats.set(id, { mark, since: now });
    if (last?.mark !== mark || now - last.since < leaseMs) return stored;

    const error = `The learner ${status.learner} died or fell silent.`;
    let expired = false;
    const changed = store.change(id, (newest) => {
      expired = newest.sequence === status.sequence;
      return expired ? afterCrash(newest, error) : null;
    });
    if (expired && changed) onExpired(changed, String(status.learner));
    return changed;
  }
}

function isWaiting({ state, learner }: Status): boolean {
  return state === "queued" && learner === null;
}

/** Opened, because an NFS client answers a plain `stat` from its cache. */
function modifiedAt(file: string): number {
  const descriptor = openSync(file, "r");
  try {
    return fstatSync(descriptor).mtimeMs;
  } finally {
    closeSync(descriptor);
  }
}
