/** A run of any length, made of a real run's steps over and over. */

import { appendFileSync, copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { InvalidArgumentError } from "commander";
import { at } from "../lib/arrays.ts";
import { LogReader } from "../lib/runs/log-reader.ts";
import { logName, type NewLines } from "../lib/runs/logs.ts";
import { RECORD } from "../lib/runs/record.ts";
import type { StepMetrics } from "../lib/telemetry/metrics.ts";

/** Reads a command's argument. */
export function runWithSteps(folder: string): string {
  if (new LogReader(folder, "metrics").peek()) return folder;
  throw new InvalidArgumentError("It must be a run folder that has steps.");
}

/** `linesOf` gives what a step adds to the logs. */
export function repeatRun(
  source: string,
  folder: string,
  steps: number,
  linesOf = (line: StepMetrics): NewLines => ({ metrics: [line] }),
): void {
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(source, RECORD), join(folder, RECORD));
  const metrics = [...new LogReader(source, "metrics")];
  for (let step = 1; step <= steps; step++) {
    const line = at(metrics, step % metrics.length);
    const added = linesOf({ ...line, step, stepsLeft: steps - step });
    for (const log of Object.keys(added) as (keyof NewLines)[]) {
      const texts = added[log]?.map((one) => `${JSON.stringify(one)}\n`) ?? [];
      appendFileSync(join(folder, logName(log)), texts.join(""));
    }
  }
}
