/** One training workload: `cohort train`, and then TRL's `GRPOTrainer`. */

import { runCohort } from "../cohort.ts";
import type { Part, Result, Setting, Target } from "../part.ts";
import type { Python } from "../python.ts";
import { table } from "../report.ts";
import { savedMeasurement } from "../saved.ts";
import { withScratchFolder } from "../scratch.ts";
import { findFastestTrl } from "./fastest-trl.ts";
import { type Figures, figuresOf, trlFigures } from "./figures.ts";
import { describeSettings, describeTrial } from "./trials.ts";
import { runTrl } from "./trl.ts";
import {
  prepareWorkload,
  type Workload,
  type WorkloadName,
} from "./workloads.ts";

export function againstTrl(name: WorkloadName): Part {
  return (setting) =>
    withScratchFolder(async (scratch) =>
      measure(await prepareWorkload(name, setting.gsm8kFile, scratch), setting),
    );
}

async function measure(workload: Workload, setting: Setting): Promise<Result> {
  const { name, job, speedup, flopsShare } = workload;
  const { python, bestProduct } = setting;
  console.error(`Running Cohort on ${name}`);
  const Cohort = figuresOf(await runCohort(job));
  const targets: Target[] = [];
  if (flopsShare) {
    targets.push({
      name: `${name}: useful FLOP/s over the best product's`,
      ratio: Cohort.usefulFlopsPerSecond / bestProduct,
      least: flopsShare,
    });
  }
  if (!python) {
    const text = figureTable(workload, { Cohort }, bestProduct);
    return { text, figures: { Cohort }, targets };
  }

  const { TRL, notes } = await measureTrl(python, workload, setting);
  targets.unshift({
    name: `${name}: TRL's time over Cohort's`,
    ratio: TRL.stepSeconds / Cohort.stepSeconds,
    least: speedup,
  });
  if (job.lora) {
    targets.push({
      name: `${name}: Cohort's memory over TRL's`,
      ratio: Cohort.peakMemoryBytes / TRL.peakMemoryBytes,
      most: 0.5,
    });
  }
  const figures = { Cohort, TRL };
  const text = `${figureTable(workload, figures, bestProduct)}\n\n${notes}`;
  return { text, figures, targets };
}

async function measureTrl(
  python: Python,
  workload: Workload,
  { trials, reusePeer }: Setting,
): Promise<{ TRL: Figures; notes: string }> {
  const { name, job, rows, reward } = workload;
  const tuning = await findFastestTrl(python, workload, !trials);
  const { batch, sampling, lora, loss, optimizer } = job;
  const work = [batch, sampling, lora, loss, optimizer, rows, reward];
  const key = [python.versions, work, tuning.fastest];
  const { run, measuredAt } = await savedMeasurement(
    { name: `${name}-trl`, key, reuse: reusePeer },
    async () => {
      console.error(`Running TRL on ${name}`);
      const run = await runTrl(python, workload, tuning.fastest);
      return { run, measuredAt: new Date().toISOString() };
    },
  );
  const notes = [
    `TRL ran at ${measuredAt} with ${describeSettings(tuning.fastest)}, the fastest of these trials on half a step:`,
    ...tuning.trials.map((trial) => `- ${describeTrial(trial)}`),
  ];
  return { TRL: trlFigures(workload, run), notes: notes.join("\n") };
}

function figureTable(
  { name, job }: Workload,
  sides: Record<string, Figures>,
  bestProduct: number,
): string {
  const row = (label: string, cell: (side: Figures) => string): string[] => [
    label,
    ...Object.values(sides).map(cell),
  ];
  return table([
    [`${name}, ${job.steps} steps`, ...Object.keys(sides)],
    row("Steps", (side) => seconds(side.stepSeconds)),
    row("- sampling", (side) => seconds(side.sampleSeconds)),
    row("- update", (side) => seconds(side.updateSeconds)),
    row("- of both, compiling", (side) => seconds(side.compileSeconds)),
    row("Start-up and exit", (side) => seconds(side.startUpSeconds)),
    row("Whole process", (side) => seconds(side.wallSeconds)),
    row("Peak memory", (side) => gibibytes(side.peakMemoryBytes)),
    row("Tokens in a reply", (side) => side.meanReplyTokens.toFixed(1)),
    row("Useful GFLOP/s", (side) =>
      (side.usefulFlopsPerSecond / 1e9).toFixed(0),
    ),
    row("- share of the best product", (side) =>
      percent(side.usefulFlopsPerSecond / bestProduct),
    ),
    row("CPU taken by other programs", (side) => percent(side.otherCpuShare)),
  ]);
}

const seconds = (value: number): string => `${value.toFixed(1)} s`;
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const gibibytes = (bytes: number): string =>
  `${(bytes / 2 ** 30).toFixed(2)} GiB`;
