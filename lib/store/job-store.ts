/**
 * The run store's jobs, in a folder that every API and learner shares. It is the
 * only record of them, so a cluster that loses Redis loses no job.
 *
 *     jobs/ID/submission.json   what was submitted, which never changes
 *     jobs/ID/history/          every status that the job has had
 *     jobs/ID/run/              its run folder
 */

import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, OutageError } from "../errors.ts";
import { jobSchema } from "../job/schema.ts";
import { readJsonFile } from "../model/json-file.ts";
import { flush, PARTIAL, remove, writeJson } from "../runs/durable.ts";
import { addStatus, newestStatus, type Status } from "./history.ts";

/** The version of a job's folder, apart from the run folder inside it. */
const STORE_FORMAT = 1;

export const JOB_ID = /^job-[0-9a-f]{20}$/;

const SUBMISSION = "submission.json";
const HISTORY = "history";
const RUN = "run";

const submissionSchema = z.object({
  format: z.literal(STORE_FORMAT),
  id: z.string(),
  team: z.string(),
  createdAt: z.string(),
  /** As it was admitted: its files are named as the operator registered them. */
  job: jobSchema,
});

type Submission = z.output<typeof submissionSchema>;

export type StoredJob = Submission & { status: Status };

export type StatusChange = Partial<Omit<Status, "sequence" | "at">>;

export class JobStore {
  readonly #jobs: string;
  readonly #known = new Map<string, StoredJob>();

  constructor(dataFolder: string) {
    this.#jobs = resolve(dataFolder, "jobs");
    writing(() => mkdirSync(this.#jobs, { recursive: true }));
  }

  runFolder(id: string): string {
    return join(this.#jobs, id, RUN);
  }

  historyFolder(id: string): string {
    return join(this.#jobs, id, HISTORY);
  }

  /**
   * The job is on the disk when this returns. A team's `idempotencyKey` always
   * gives one id, so a repeat finds the first job, and `created` is false.
   */
  create(
    { team, job }: Pick<Submission, "team" | "job">,
    idempotencyKey: string = randomUUID(),
  ): { stored: StoredJob; created: boolean } {
    const hash = createHash("sha256").update(`${team}\n${idempotencyKey}`);
    const id = `job-${hash.digest("hex").slice(0, 20)}`;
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
      // Read each time: a key can bring back the id of a deleted job.
      const submission = readJsonFile(file, submissionSchema);
      const known = this.#known.get(id);
      const same = known?.createdAt === submission.createdAt;
      const history = this.historyFolder(id);
      const status = newestStatus(history, same ? known.status : undefined);
      this.#known.set(id, { ...submission, status });
      return { ...submission, status };
    } catch (error) {
      if (existsSync(file)) throw error;
      this.#known.delete(id);
      return null;
    }
  }

  ids(): string[] {
    return readdirSync(this.#jobs).filter((name) => JOB_ID.test(name));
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
      const sequence = stored.status.sequence + 1;
      const at = new Date().toISOString();
      const status = { ...stored.status, ...change, sequence, at };
      if (writing(() => addStatus(this.historyFolder(id), status))) {
        return { ...stored, status };
      }
    }
    return null;
  }

  /** No half of the job is ever seen, and a learner that still holds it is fenced. */
  remove(id: string): void {
    if (!JOB_ID.test(id)) return;
    const leftover = join(this.#jobs, randomUUID() + PARTIAL);
    writing(() => {
      if (!existsSync(join(this.#jobs, id))) return;
      renameSync(join(this.#jobs, id), leftover);
      remove(leftover);
    });
    this.#known.delete(id);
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

function writing<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new OutageError(
      `The run store cannot be written to (${messageOf(error)}).`,
    );
  }
}
