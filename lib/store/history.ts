/**
 * A job's history: `history/N.jsonl` opens with its Nth status. Only one process
 * can create a file, so of two changes to one status exactly one is made.
 *
 * The learner appends its events to the newest file. They are for those who
 * watch, and are not flushed: the run folder is the record of the training.
 */

import { randomUUID } from "node:crypto";
import { existsSync, linkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../errors.ts";
import { readRange } from "../open-file.ts";
import { flush, hasCode, PARTIAL, remove } from "../runs/durable.ts";
import { parseObject } from "../runs/log-file.ts";

export const JOB_STATES = [
  "queued",
  "running",
  "paused",
  "succeeded",
  "failed",
  "cancelled",
] as const;

export type JobState = (typeof JOB_STATES)[number];

const statusSchema = z.object({
  /** From 1. */
  sequence: z.int(),
  at: z.iso.datetime(),
  state: z.enum(JOB_STATES),
  /** Why the job failed, or why its last learner let it go. */
  error: z.string().nullable(),
  /** Of the newest lease, or 0 before the first. */
  epoch: z.int().min(0),
  /** The lease's holder. After a pause, it stays until the learner has saved. */
  learner: z.string().nullable(),
  /** Learners in a row that died on the job, with no checkpoint in between. */
  crashes: z.int(),
});

export type Status = z.output<typeof statusSchema>;

/** No learner holds the job or will take it up, unless it failed and is resumed. */
export function isOver(status: Pick<Status, "state" | "learner">): boolean {
  const ended = ["succeeded", "failed", "cancelled"].includes(status.state);
  return ended && status.learner === null;
}

/** With this cap on its error, a status fits in one read. */
const MAX_ERROR = 4000;
const MAX_STATUS_BYTES = 2 ** 15;

export function historyFile(history: string, sequence: number): string {
  return join(history, `${sequence}.jsonl`);
}

export function readStatus(history: string, sequence: number): Status {
  const file = historyFile(history, sequence);
  const head = readRange(file, 0, MAX_STATUS_BYTES);
  const line = head.toString("utf8", 0, head.indexOf("\n"));
  const status = statusSchema.safeParse(parseObject(line)).data;
  // Under another number, no later status could ever take its place.
  if (status?.sequence === sequence) return status;
  throw new InputError(
    `${file} is damaged: its first line is not status ${sequence}. Restore the file, or remove the job's folder.`,
  );
}

/** Checked now, since a status that cannot be read back would lose the job. */
export function nextStatus(last: Status, change: Partial<Status>): Status {
  const next = { ...last, ...change };
  return statusSchema.parse({
    ...next,
    sequence: last.sequence + 1,
    at: new Date().toISOString(),
    error: next.error?.slice(0, MAX_ERROR) ?? null,
  });
}

/** `known` saves reading what has been read before. */
export function newestStatus(history: string, known?: Status): Status {
  let sequence = known?.sequence ?? 1;
  while (existsSync(historyFile(history, sequence + 1))) sequence++;
  return sequence === known?.sequence ? known : readStatus(history, sequence);
}

/** False if another status has taken its place, or the job has been deleted. */
export function addStatus(history: string, status: Status): boolean {
  const draft = join(history, randomUUID() + PARTIAL);
  try {
    writeFileSync(draft, `${JSON.stringify(status)}\n`);
    flush(draft);
    linkSync(draft, historyFile(history, status.sequence));
    flush(history);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST", "ENOENT")) return false;
    throw error;
  } finally {
    remove(draft);
  }
}
