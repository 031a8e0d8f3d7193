/** Cohort's side of the benchmark: the built `cohort` command, as a user runs it. */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CohortError } from "../lib/errors.ts";
import type { Job } from "../lib/job/schema.ts";
import { packageRoot } from "../lib/package.ts";
import type { StepMetrics } from "../lib/telemetry/metrics.ts";
import type { Usage } from "./gauge.ts";
import { type Finished, runProcess } from "./process.ts";
import { withScratchFolder } from "./scratch.ts";

export interface CohortRun extends Usage {
  steps: StepMetrics[];
}

export function cohortCommand(args: string[]): Promise<Finished> {
  const main = join(packageRoot, "dist", "cli", "main.js");
  return runProcess(process.execPath, [main, ...args, "--json"]);
}

async function writeJob(folder: string, job: Job): Promise<string> {
  const file = join(folder, "job.json");
  await writeFile(file, JSON.stringify(job));
  return file;
}

/** What a dry run says that the job will take, in bytes. */
export async function estimatedPeak(folder: string, job: Job): Promise<number> {
  const file = await writeJob(folder, job);
  const { stderr } = await cohortCommand(["train", file, "--dry-run"]);
  const [, amount, unit] =
    /Peak memory: about ([\d.]+) ([MG])B/.exec(stderr) ?? [];
  if (amount) return Number(amount) * (unit === "G" ? 1e9 : 1e6);
  throw new CohortError(`The dry run gave no estimate:\n${stderr}`);
}

/** Trains into `folder/run`. */
export async function trainIn(folder: string, job: Job): Promise<CohortRun> {
  const jobFile = await writeJob(folder, job);
  const out = join(folder, "run");
  const { usage } = await cohortCommand(["train", jobFile, "--out", out]);
  const lines = await readFile(join(out, "metrics.jsonl"), "utf8");
  const steps = lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { ...usage, steps };
}

export async function runCohort(job: Job): Promise<CohortRun> {
  const run = await withScratchFolder((folder) => trainIn(folder, job));
  const { ignoreStop, maxTokens } = job.sampling;
  const skippedWork = (step: StepMetrics): boolean =>
    step.replyTokens !== maxTokens || step.flatShare > 0 || step.unscored > 0;
  if (ignoreStop && run.steps.some(skippedWork)) {
    throw new CohortError(
      `Cohort did not train on ${maxTokens} tokens of every reply.`,
    );
  }
  return run;
}
