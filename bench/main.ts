/**
 * `npm run bench`: Cohort and TRL in turn, on the same work and all the cores.
 * Exits with 1 if a target is missed.
 */

import { availableParallelism } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { measureMatrixProduct } from "../lib/engine/peak.ts";
import { CohortError, InputError } from "../lib/errors.ts";
import { packageRoot } from "../lib/package.ts";
import { runCohort } from "./cohort.ts";
import { findFastestTrl } from "./fastest-trl.ts";
import { compare, figuresOf, trlFigures } from "./figures.ts";
import { runProcess } from "./process.ts";
import { ensurePython, type Python } from "./python.ts";
import { formatReport, type Report, type WorkloadResult } from "./report.ts";
import { describeMachine, savedMeasurement } from "./saved.ts";
import { runTrl } from "./trl.ts";
import {
  prepareWorkload,
  WORKLOAD_NAMES,
  type Workload,
  type WorkloadName,
} from "./workloads.ts";

interface Options {
  only?: WorkloadName;
  gsm8k?: string;
  trials?: boolean;
  reusePeer?: boolean;
  cohortOnly?: boolean;
  json?: boolean;
}

const DEFAULT_GSM8K = join(packageRoot, "../shared/data/gsm8k/train.jsonl");

async function benchmark(options: Options): Promise<void> {
  const workloads: Workload[] = [];
  for (const name of options.only ? [options.only] : WORKLOAD_NAMES) {
    workloads.push(await prepareWorkload(name, options.gsm8k ?? DEFAULT_GSM8K));
  }
  const python = options.cohortOnly ? null : await ensurePython();
  const report: Report = {
    version: 1,
    machine: describeMachine(),
    packages: python?.versions ?? {},
    // This also builds the runtime, so a first install is not timed as a run.
    matrixProducts: await measureProducts(python),
    workloads: [],
  };
  for (const workload of workloads) {
    report.workloads.push(await measureWorkload(workload, python, options));
  }
  console.log(options.json ? JSON.stringify(report) : formatReport(report));
  const missed = ({ peer }: WorkloadResult): boolean =>
    !!peer && !(peer.comparison.fastEnough && peer.comparison.smallEnough);
  if (report.workloads.some(missed)) process.exitCode = 1;
}

async function measureProducts(
  python: Python | null,
): Promise<Record<string, number>> {
  const ours = { Cohort: await measureMatrixProduct() };
  if (!python) return ours;
  const { stdout } = await runProcess(python.program, [
    join(packageRoot, "bench", "python", "matrix_product.py"),
    String(availableParallelism()),
  ]);
  return { ...ours, ...JSON.parse(stdout) };
}

async function measureWorkload(
  workload: Workload,
  python: Python | null,
  { trials = false, reusePeer = false }: Options,
): Promise<WorkloadResult> {
  const { name, job, rows, targetSpeedup } = workload;
  console.error(`Running Cohort on ${name}`);
  const cohort = figuresOf(await runCohort(job));
  const steps = rows.length / job.batch.prompts;
  if (!python) return { name, steps, cohort, peer: null };

  const tuning = await findFastestTrl(python, workload, !trials);
  // The data and rewards are keyed by what they are, not by their paths.
  const work = { ...job, data: rows, rewards: workload.reward };
  const key = [python.versions, work, tuning.fastest];
  const { run, measuredAt } = await savedMeasurement(
    { name: `${name}-trl`, key, reuse: reusePeer },
    async () => {
      console.error(`Running TRL on ${name}`);
      const run = await runTrl(python, workload, tuning.fastest);
      return { run, measuredAt: new Date().toISOString() };
    },
  );
  const trl = trlFigures(workload, run);
  const comparison = compare(cohort, trl, targetSpeedup);
  const peer = { trl, measuredAt, tuning, comparison };
  return { name, steps, cohort, peer };
}

try {
  await new Command("npm run bench --")
    .description("Compare Cohort's speed and memory with TRL's.")
    .addOption(
      new Option("--only <workload>", "run one workload").choices(
        WORKLOAD_NAMES,
      ),
    )
    .option("--gsm8k <file>", "GSM8K's train.jsonl")
    .option("--trials", "search again for TRL's fastest settings")
    .option("--reuse-peer", "take TRL's figures from its last run of this work")
    .addOption(
      new Option("--cohort-only", "leave out TRL and Python").conflicts([
        "trials",
        "reusePeer",
      ]),
    )
    .option("--json", "print the results as JSON")
    .action(benchmark)
    .parseAsync();
} catch (error) {
  if (!(error instanceof CohortError)) throw error;
  console.error(error.message);
  process.exitCode = error instanceof InputError ? 2 : 1;
}
