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
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { type OpenFile, withFile } from "../open-file.ts";
import type {
  EvalMetrics,
  GroupRecord,
  SampleRecord,
  SftMetrics,
  StepMetrics,
} from "../telemetry/metrics.ts";
import { flush, hasCode } from "./durable.ts";
import type { Fence } from "./fence.ts";
import { lastLineEnd, lineAt, parseObject } from "./log-file.ts";

export interface LogLines {
  metrics: StepMetrics;
  groups: GroupRecord;
  evals: EvalMetrics;
  samples: SampleRecord;
  sft: SftMetrics;
}

export type Log = keyof LogLines;

/** What one step, or one evaluation, adds. */
export type NewLines = { [Name in Log]?: LogLines[Name][] };

/** In bytes. A log that is not named is empty. */
export type LogLengths = Partial<Record<Log, number>>;

/** In the order of writing: whoever sees a step's metrics finds its details. */
export const LOGS: Log[] = ["samples", "groups", "evals", "sft", "metrics"];

export function logName(log: Log): string {
  return `${log}.jsonl`;
}

export class LogWriter {
  /** The epoch's own names for its logs, which go when its work folder does. */
  readonly #files = new Map<Log, string>();
  /** Up to the end of the last append that succeeded in every log. */
  #lengths: LogLengths = {};
  #torn = false;
  #flushFailure: unknown = null;

  /** Winds `logs` back to `saved`. `onLoss` hears of any that is shorter. */
  constructor(
    fence: Fence,
    logs: Log[],
    saved: { lengths: LogLengths; step: number },
    onLoss: (file: string) => void,
  ) {
    for (const log of logs) {
      const file = join(fence.folder, logName(log));
      const draft = fence.newPath();
      const wanted = saved.lengths[log] ?? 0;
      // SFT counts its steps apart.
      const step = log === "sft" ? Infinity : saved.step;
      const length = copyUpTo(file, draft, wanted, step);
      this.#lengths[log] = length;
      flush(draft);
      this.#files.set(log, linked(draft, fence.newPath()) ?? file);
      fence.put(logName(log), draft);
      if (length < wanted) onLoss(file);
    }
  }

  /** If this throws, no later checkpoint holds any of the lines. */
  append(lines: NewLines): void {
    this.#mend();
    const lengths = { ...this.#lengths };
    try {
      for (const [log, file] of this.#files) {
        const text = lines[log]?.map((line) => `${JSON.stringify(line)}\n`);
        if (text)
          lengths[log] = (lengths[log] ?? 0) + appendTo(file, text.join(""));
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
      for (const file of this.#files.values()) flush(file);
    } catch (error) {
      this.#flushFailure = error;
      throw error;
    }
    return this.#lengths;
  }

  #mend(): void {
    if (!this.#torn) return;
    for (const [log, file] of this.#files)
      truncateSync(file, this.#lengths[log]);
    this.#torn = false;
  }
}

/** Copies the whole lines within `limit` bytes and up to `step`. Gives their length. */
function copyUpTo(
  file: string,
  copy: string,
  limit: number,
  step: number,
): number {
  try {
    copyFileSync(file, copy, constants.COPYFILE_FICLONE);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    writeFileSync(copy, "");
  }
  // The copy's size, since an NFS client may have an old one of the log's.
  const end = withFile(copy, (log) =>
    withoutStepsAfter(step, log, lastLineEnd(log, limit)),
  );
  truncateSync(copy, end);
  return end;
}

/** Where someone has removed a line, later steps have moved up within `end`. */
function withoutStepsAfter(step: number, log: OpenFile, end: number): number {
  for (let kept = end; kept > 0; ) {
    const start = lastLineEnd(log, kept - 1);
    const last = parseObject(lineAt(log, start)?.text ?? "");
    if (typeof last?.step !== "number" || last.step <= step) return kept;
    kept = start;
  }
  return 0;
}

/**
 * Null on a file system without hard links. A run store cannot be on one, so the
 * writer is then `cohort train`, whose lock keeps every other out.
 */
export function linked(file: string, link: string): string | null {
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
