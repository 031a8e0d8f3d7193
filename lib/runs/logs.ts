/**
 * A run's JSON Lines files. A checkpoint records their lengths, and each epoch
 * begins with its own copies of that much. So no step appears twice, no torn line
 * survives, and a descriptor that an old writer holds open reaches nothing.
 */

import {
  closeSync,
  constants,
  copyFileSync,
  linkSync,
  openSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { readRange } from "../store/range.ts";
import type {
  EvalMetrics,
  GroupRecord,
  SampleRecord,
  StepMetrics,
} from "../telemetry/metrics.ts";
import { flush, hasCode } from "./durable.ts";
import type { Fence } from "./fence.ts";

export interface LogLines {
  metrics: StepMetrics;
  groups: GroupRecord;
  evals: EvalMetrics;
  samples: SampleRecord;
}

export type Log = keyof LogLines;

/** What one step, or one evaluation, adds. */
export type NewLines = { [Name in Log]?: LogLines[Name][] };

/** In bytes. */
export type LogLengths = Record<Log, number>;

export const EMPTY_LOGS: LogLengths = {
  metrics: 0,
  groups: 0,
  evals: 0,
  samples: 0,
};

/** In the order of writing: whoever sees a step's metrics finds its details. */
export const LOGS: Log[] = ["samples", "groups", "evals", "metrics"];

const SCAN_BYTES = 2 ** 16;

export function logName(log: Log): string {
  return `${log}.jsonl`;
}

export class LogWriter {
  /** The epoch's own names for its logs, which go when its work folder does. */
  readonly #files = {} as Record<Log, string>;
  /** Up to the end of the last append that succeeded in every log. */
  #lengths = { ...EMPTY_LOGS };
  #torn = false;
  #flushFailure: unknown = null;

  /** Winds the logs back to `saved`. `onLoss` hears of any that is shorter. */
  constructor(fence: Fence, saved: LogLengths, onLoss: (file: string) => void) {
    for (const log of LOGS) {
      const file = join(fence.folder, logName(log));
      const draft = fence.newPath();
      this.#lengths[log] = copyWholeLines(file, draft, saved[log]);
      flush(draft);
      this.#files[log] = linked(draft, fence.newPath()) ?? file;
      fence.put(logName(log), draft);
      if (this.#lengths[log] < saved[log]) onLoss(file);
    }
  }

  /** If this throws, no later checkpoint holds any of the lines. */
  append(lines: NewLines): void {
    this.#mend();
    const lengths = { ...this.#lengths };
    try {
      for (const log of LOGS) {
        const text = lines[log]?.map((line) => `${JSON.stringify(line)}\n`);
        if (text) lengths[log] += appendTo(this.#files[log], text.join(""));
      }
    } catch (error) {
      this.#torn = true;
      try {
        this.#mend();
      } catch {}
      throw error;
    }
    this.#lengths = lengths;
  }

  /** Puts the logs on the disk, and gives the lengths that may be committed. */
  flush(): LogLengths {
    // A kernel reports lost pages once, so a second flush would prove nothing.
    if (this.#flushFailure) throw this.#flushFailure;
    this.#mend();
    try {
      for (const log of LOGS) flush(this.#files[log]);
    } catch (error) {
      this.#flushFailure = error;
      throw error;
    }
    return this.#lengths;
  }

  #mend(): void {
    if (!this.#torn) return;
    for (const log of LOGS) truncateSync(this.#files[log], this.#lengths[log]);
    this.#torn = false;
  }
}

/** Copies the whole lines among the first `limit` bytes. Gives their length. */
function copyWholeLines(file: string, copy: string, limit: number): number {
  try {
    copyFileSync(file, copy, constants.COPYFILE_FICLONE);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    writeFileSync(copy, "");
  }
  // The copy's size, since an NFS client may have an old one of the log's.
  let end = Math.min(statSync(copy).size, limit);
  for (let newline = -1; end > 0 && newline < 0; ) {
    const start = Math.max(0, end - SCAN_BYTES);
    newline = readRange(copy, start, end - start).lastIndexOf("\n");
    end = start + newline + 1;
  }
  truncateSync(copy, end);
  return end;
}

/**
 * Null on a file system without hard links. A run store cannot be on one, so the
 * writer is then `cohort train`, whose lock keeps every other out.
 */
function linked(file: string, link: string): string | null {
  try {
    linkSync(file, link);
    return link;
  } catch (error) {
    if (hasCode(error, "EPERM", "ENOTSUP", "ENOSYS")) return null;
    throw error;
  }
}

/** Never creates the file. Gives the number of bytes. */
function appendTo(file: string, text: string): number {
  const bytes = Buffer.from(text);
  const descriptor = openSync(file, constants.O_WRONLY | constants.O_APPEND);
  try {
    writeFileSync(descriptor, bytes);
  } finally {
    closeSync(descriptor);
  }
  return bytes.length;
}
