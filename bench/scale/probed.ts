/**
 * `cohort train` with the probe in its processes. Processor time, unlike wall time,
 * changes little with what else the machine is doing.
 */

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { CohortError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { type CohortRun, trainIn } from "../cohort.ts";
import type { Phase, Reading } from "./probe.ts";

export interface ProbedRun extends CohortRun {
  /** `step` counts the steps that were logged by then. */
  readings: (Reading & { step: number })[];
}

export async function trainProbed(
  folder: string,
  job: Job,
): Promise<ProbedRun> {
  // Compiled first, since `tsx` would add to each process's memory.
  const outfile = join(folder, "probe.mjs");
  const entryPoints = [join(import.meta.dirname, "probe.ts")];
  await build({ entryPoints, outfile });
  const { NODE_OPTIONS = "" } = process.env;
  process.env.NODE_OPTIONS = `${NODE_OPTIONS} --import=${pathToFileURL(outfile)}`;
  const run = await trainIn(folder, job).finally(() => {
    process.env.NODE_OPTIONS = NODE_OPTIONS;
  });

  const linesOf = async (file: string): Promise<string[]> =>
    (await readFile(join(folder, file), "utf8")).trim().split("\n");
  let bytes = 0;
  const stepEnds = (await linesOf("run/metrics.jsonl")).map((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes;
  });
  const readings = (await linesOf("readings.jsonl")).map((line) => {
    const reading: Reading = JSON.parse(line);
    const step = 1 + stepEnds.findLastIndex((end) => end <= reading.logBytes);
    return { ...reading, step };
  });
  return { ...run, readings };
}

/** The engine's processor time in the last step, with any compiling. */
export function lastStepSeconds({
  readings,
}: Pick<ProbedRun, "readings">): Record<"sampling" | "learning", number> {
  const marks = readings.filter(({ begins }) => begins);
  const learning = marks.findLastIndex(({ begins }) => begins === "learning");
  const start = (phase: Phase, index: number): number => {
    const mark = marks[index];
    if (mark?.begins === phase) return mark.cpuSeconds;
    throw new CohortError(`The probe did not see ${phase} begin.`);
  };
  const middle = start("learning", learning);
  return {
    sampling: middle - start("sampling", learning - 1),
    learning: start("publishing", learning + 1) - middle,
  };
}
