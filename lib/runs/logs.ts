/**
 * A run's JSON Lines files. A checkpoint records their lengths, and a resumed run
 * cuts them back to those, so no step appears twice and no torn line survives.
 */

import {
  appendFileSync,
  existsSync,
  readFileSync,
  statSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import type {
  EvalMetrics,
  GroupRecord,
  SampleRecord,
  StepMetrics,
} from "../telemetry/metrics.ts";
import { flush } from "./durable.ts";

export interface LogLines {
  metrics: StepMetrics;
  groups: GroupRecord;
  evals: EvalMetrics;
  samples: SampleRecord;
}

export type Log = keyof LogLines;

/** In bytes. */
export type LogLengths = Record<Log, number>;

export const EMPTY_LOGS: LogLengths = {
  metrics: 0,
  groups: 0,
  evals: 0,
  samples: 0,
};

const LOGS = Object.keys(EMPTY_LOGS) as Log[];

export function appendLines<Name extends Log>(
  folder: string,
  log: Name,
  lines: LogLines[Name][],
): void {
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  appendFileSync(logFile(folder, log), text);
}

/** Puts the logs on the disk, and gives their lengths. */
export function flushLogs(folder: string): LogLengths {
  const lengths = { ...EMPTY_LOGS };
  for (const log of LOGS) {
    const file = logFile(folder, log);
    if (!existsSync(file)) continue;
    flush(file);
    lengths[log] = statSync(file).size;
  }
  return lengths;
}

/** Creates any that are missing. Returns the files that had lost lines. */
export function cutLogs(folder: string, lengths: LogLengths): string[] {
  const shortened: string[] = [];
  for (const log of LOGS) {
    const file = logFile(folder, log);
    appendFileSync(file, "");
    if (statSync(file).size >= lengths[log]) {
      truncateSync(file, lengths[log]);
    } else {
      truncateSync(file, readFileSync(file).lastIndexOf("\n") + 1);
      shortened.push(file);
    }
  }
  return shortened;
}

function logFile(folder: string, log: Log): string {
  return join(folder, `${log}.jsonl`);
}
