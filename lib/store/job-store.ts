/**
 * The run store's jobs, in a folder that every API and learner shares. It is the
 * only record of them, so a cluster that loses Redis loses no job.
 *
 *     jobs/ID/submission.json   what was submitted, which never changes
 *     jobs/ID/history/          every status that the job has had
 *     jobs/ID/run/              its run folder
 *     deleted/ID                an id that must not be given out again
 */

import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { InputError, OutageError } from "../errors.ts";
import { jobSchema } from "../job/schema.ts";
import { flush, hasCode, PARTIAL, remove, writeJson } from "../runs/durable.ts";
import { readStored } from "../runs/stored.ts";
import { addStatus, newestStatus, nextStatus, type Status } from "./history.ts";
import { asOutage } from "./outage.ts";

/** The version of a job's folder, apart from the run folder inside it. */
const STORE_FORMAT = 1;

export const JOB_ID = /^job-[0-9a-f]{20}$/;

const SUBMISSION = "submission.json";
const HISTORY = "history";
const RUN = "run";
/** Marks a job that is gone, while its files are being removed. */
const DELETED = ".deleted";

const submissionSchema = z.object({
  format: z.literal(STORE_FORMAT),
  id: z.string(),
  team: z.string(),
  createdAt: z.iso.datetime(),
  /** As it was admitted: its files are named as the operator registered them. */
  job: jobSchema,
});

type Submission = z.output<typeof submissionSchema>;

export type StoredJob = Submission & { status: Status };

export type StatusChange = Partial<Omit<Status, "sequence" | "at">>;

export class JobStore {
  readonly #jobs: string;
  readonly #deleted: string;
  readonly #known = new Map<string, StoredJob>();

  constructor(dataFolder: string) {
    this.#jobs = resolve(dataFolder, "jobs");
    this.#deleted = resolve(dataFolder, "deleted");
    writing(() => mkdirSync(this.#jobs, { recursive: true }));
  }

  runFolder(id: string): string {
    return join(this.#jobs, id, RUN);
  }

  historyFolder(id: string): string {
    return join(this.#jobs, id, HISTORY);
  }

  /**
   * The job is on the disk when this returns. A team's `idempotencyKey` gives one
   * id, so until that job is deleted a repeat finds it, and `created` is false.
   */
  create(
    { team, job }: Pick<Submission, "team" | "job">,
    idempotencyKey: string = randomUUID(),
  ): { stored: StoredJob; created: boolean } {
    const id = this.#idFor(`${team}\n${idempotencyKey}`);
    const createdAt = new Date().toISOString();
    const created =
      !this.get(id) &&
      writing(() =>
        this.#add({ format: STORE_FORMAT, id, team, createdAt, job }),
      );
    const stored = this.get(id);
    if (!stored) throw new OutageError(`${id} was deleted as it was made.`);
    return { stored, created };
  }

  /** Null if there is no such job. */
  get(id: string): StoredJob | null {
    if (!JOB_ID.test(id)) return null;
    const file = join(this.#jobs, id, SUBMISSION);
    try {
      // First, or a job that appears during the reading would pass for damaged.
      if (!existsSync(file)) return this.#forget(id);
      const known = this.#known.get(id);
      const submission = known ?? readSubmission(file, id);
      const status = newestStatus(this.historyFolder(id), known?.status);
      this.#known.set(id, { ...submission, status });
      return { ...submission, status };
    } catch (error) {
      if (existsSync(file)) throw error;
      return this.#forget(id);
    }
  }

  ids(): string[] {
    const ids = readdirSync(this.#jobs).filter((name) => JOB_ID.test(name));
    const present = new Set(ids);
    for (const id of this.#known.keys()) {
      if (!present.has(id)) this.#known.delete(id);
    }
    return ids;
  }

  /**
   * Makes the change that `decide` gives for the newest status, asking again if
   * another process gets in first. Null changes nothing, and `decide` may throw.
   */
  change(
    id: string,
    decide: (status: Status) => StatusChange | null,
  ): StoredJob | null {
    for (let stored = this.get(id); stored; stored = this.get(id)) {
      const change = decide(stored.status);
      if (!change) return stored;
      const status = nextStatus(stored.status, change);
      if (writing(() => addStatus(this.historyFolder(id), status))) {
        return { ...stored, status };
      }
      this.#known.delete(id);
    }
    return null;
  }

  /** No half of the job is ever seen, and a learner that still holds it is fenced. */
  remove(id: string): void {
    if (!JOB_ID.test(id)) return;
    const folder = join(this.#jobs, id);
    if (!existsSync(folder)) return;
    writing(() => {
      mkdirSync(this.#deleted, { recursive: true });
      writeFileSync(join(this.#deleted, id), "");
      flush(this.#deleted);
      try {
        renameSync(folder, join(this.#jobs, randomUUID() + DELETED));
      } catch (error) {
        if (!hasCode(error, "ENOENT")) throw error;
      }
      flush(this.#jobs);
      // All of them, since a process may have died at this point.
      for (const name of readdirSync(this.#jobs)) {
        if (name.endsWith(DELETED)) remove(join(this.#jobs, name));
      }
    });
    this.#known.delete(id);
  }

  #forget(id: string): null {
    this.#known.delete(id);
    return null;
  }

  /** Never a deleted job's: a worker may still hold weights under that name. */
  #idFor(name: string): string {
    const hash = createHash("sha256").update(name).digest("hex");
    const id = `job-${hash.slice(0, 20)}`;
    return existsSync(join(this.#deleted, id)) ? this.#idFor(id) : id;
  }

  #add(submission: Submission): boolean {
    const draft = join(this.#jobs, randomUUID() + PARTIAL);
    const folder = join(this.#jobs, submission.id);
    try {
      mkdirSync(join(draft, HISTORY), { recursive: true });
      mkdirSync(join(draft, RUN));
      addStatus(join(draft, HISTORY), {
        sequence: 1,
        at: submission.createdAt,
        state: "queued",
        error: null,
        epoch: 0,
        learner: null,
        crashes: 0,
      });
      writeJson(join(draft, SUBMISSION), submission);
      renameSync(draft, folder);
    } catch (error) {
      remove(draft);
      if (existsSync(folder)) return false;
      throw error;
    }
    flush(this.#jobs);
    return true;
  }
}

function readSubmission(file: string, id: string): Submission {
  const submission = readStored(file, STORE_FORMAT, submissionSchema);
  if (submission.id === id) return submission;
  throw new InputError(
    `${file} is another job's. Restore the file, or remove the job's folder.`,
  );
}

function writing<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw asOutage(error);
  }
}
