/**
 * The run folders in one folder, as a store of jobs for the API. Their statuses and
 * events are kept in a scratch folder, so nothing is written to a run.
 */

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { InputError, isSystemError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { LOCK } from "../../lib/runs/claim.ts";
import { RECORD, readRecord } from "../../lib/runs/record.ts";
import { isFinished, SUMMARY } from "../../lib/runs/results.ts";
import {
  addStatus,
  type JobState,
  newestStatus,
  nextStatus,
} from "../../lib/store/history.ts";
import { JobStore, type StoredJob } from "../../lib/store/job-store.ts";

interface Run {
  folder: string;
  job: Job;
  createdAt: string;
}

export class LocalRuns extends JobStore {
  readonly #parent: string;
  readonly #runs = new Map<string, Run>();
  /** The run that this process trains, whose status is its trainer's to change. */
  #own: string | null = null;

  constructor(parent: string, scratch: string) {
    super(scratch);
    this.#parent = parent;
  }

  /** Queues the run that this process is to train. Its folder need not exist yet. */
  addOwn(folder: string, job: Job): string {
    const createdAt = new Date().toISOString();
    this.#own = idOf(folder);
    this.#add({ folder, job, createdAt }, "queued", createdAt);
    return this.#own;
  }

  override runFolder(id: string): string {
    return this.#runs.get(id)?.folder ?? super.runFolder(id);
  }

  override get(id: string): StoredJob | null {
    if (!this.#runs.has(id)) this.ids();
    const known = this.#runs.get(id);
    const there = known && (id === this.#own || this.#look(known.folder));
    const run = there ? this.#runs.get(id) : null;
    if (!run) return null;
    const { folder, job, createdAt } = run;
    const status = newestStatus(this.historyFolder(id));
    const named = { ...job, name: basename(folder) };
    return { format: 1, id, team: "default", createdAt, job: named, status };
  }

  override ids(): string[] {
    const names = unlessUnreadable(() => readdirSync(this.#parent)) ?? [];
    const others = names
      .map((name) => join(this.#parent, name))
      .filter((folder) => idOf(folder) !== this.#own)
      .flatMap((folder) => this.#look(folder) ?? []);
    return this.#own ? [this.#own, ...others] : others;
  }

  /** Brings what is known of another run up to date. Null for what is no run. */
  #look(folder: string): string | null {
    const id = idOf(folder);
    const timeOf = (name: string): string =>
      statSync(join(folder, name)).mtime.toISOString();
    return unlessUnreadable(() => {
      const createdAt = timeOf(RECORD);
      const state = stateOf(folder);
      if (this.#runs.get(id)?.createdAt !== createdAt) {
        const at = state === "succeeded" ? timeOf(SUMMARY) : createdAt;
        this.#add(
          { folder, job: readRecord(folder).job, createdAt },
          state,
          at,
        );
      }
      const history = this.historyFolder(id);
      const last = newestStatus(history);
      if (last.state !== state) addStatus(history, nextStatus(last, { state }));
      return id;
    });
  }

  #add(run: Run, state: JobState, at: string): void {
    const id = idOf(run.folder);
    const history = this.historyFolder(id);
    mkdirSync(history, { recursive: true });
    const unheld = { error: null, epoch: 0, learner: null, crashes: 0 };
    addStatus(history, { sequence: 1, at, state, ...unheld });
    this.#runs.set(id, run);
  }
}

/** The same for a folder each time, so that links to its page last. */
export function idOf(folder: string): string {
  return `job-${createHash("sha256").update(folder).digest("hex").slice(0, 20)}`;
}

function stateOf(folder: string): JobState {
  if (isFinished(folder)) return "succeeded";
  // Trying the lock could refuse a run that is starting, so the kernel's list is read.
  const held = unlessUnreadable(() => {
    const { ino } = statSync(join(folder, LOCK), { bigint: true });
    return readFileSync("/proc/locks", "utf8").includes(`:${ino} `);
  });
  return held ? "running" : "paused";
}

function unlessUnreadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (isSystemError(error) || error instanceof InputError) return null;
    throw error;
  }
}
