/** The benchmark's results, and their layout as Markdown that reads in a terminal. */

import { at } from "../lib/arrays.ts";
import type { Comparison, Figures } from "./figures.ts";
import { describeSettings, describeTrial, type Tuning } from "./trials.ts";

export interface WorkloadResult {
  name: string;
  steps: number;
  cohort: Figures;
  /** Null with `--cohort-only`. */
  peer: {
    trl: Figures;
    measuredAt: string;
    tuning: Tuning;
    comparison: Comparison;
  } | null;
}

export interface Report {
  version: 1;
  machine: string;
  packages: Record<string, string>;
  /** The FLOP/s of each implementation's fastest large matrix product. */
  matrixProducts: Record<string, number>;
  workloads: WorkloadResult[];
}

export function formatReport(report: Report): string {
  const { machine, packages, matrixProducts, workloads } = report;
  const best = Math.max(...Object.values(matrixProducts));
  const versions = Object.entries(packages).map((entry) => entry.join(" "));
  const products = Object.entries(matrixProducts).map(
    ([name, rate]) => `${name} ${giga(rate)}`,
  );
  return [
    [machine, ...versions].join(", "),
    `Matrix products, in GFLOP/s: ${products.join(", ")}`,
    ...workloads.flatMap((result) => formatWorkload(result, best)),
  ].join("\n\n");
}

function formatWorkload(
  { name, steps, cohort, peer }: WorkloadResult,
  bestProduct: number,
): string[] {
  const sides = peer ? { Cohort: cohort, TRL: peer.trl } : { Cohort: cohort };
  const row = (label: string, cell: (side: Figures) => string): string[] => [
    label,
    ...Object.values(sides).map(cell),
  ];
  const figures = table([
    [`${name}, ${steps} steps`, ...Object.keys(sides)],
    row("Steps", (side) => seconds(side.stepSeconds)),
    row("- sampling", (side) => seconds(side.sampleSeconds)),
    row("- update", (side) => seconds(side.updateSeconds)),
    row("- of both, compiling", (side) => seconds(side.compileSeconds)),
    row("Start-up and exit", (side) => seconds(side.startUpSeconds)),
    row("Whole process", (side) => seconds(side.wallSeconds)),
    row("Peak memory", (side) => gibibytes(side.peakMemoryBytes)),
    row("Tokens in a reply", (side) => side.meanReplyTokens.toFixed(1)),
    row("Useful GFLOP/s", (side) => giga(side.usefulFlopsPerSecond)),
    row("- share of the best product", (side) =>
      percent(side.usefulFlopsPerSecond / bestProduct),
    ),
    row("CPU taken by other programs", (side) => percent(side.otherCpuShare)),
  ]);
  if (!peer) return [figures];

  const { comparison, tuning, measuredAt } = peer;
  const { speedup, wallSpeedup, targetSpeedup, memoryRatio } = comparison;
  const lines = [
    `Speed: ${speedup.toFixed(2)}x TRL's (${wallSpeedup.toFixed(2)}x for the whole process). Target ${targetSpeedup}x or more: ${verdict(comparison.fastEnough)}.`,
    `Memory: ${memoryRatio.toFixed(2)}x TRL's. Target 1x or less: ${verdict(comparison.smallEnough)}.`,
    `TRL ran at ${measuredAt} with ${describeSettings(tuning.fastest)}, the fastest of:`,
    ...tuning.trials.map((trial) => `- ${describeTrial(trial)}`),
  ];
  return [figures, lines.join("\n")];
}

/** The first row is the header, and the first column holds labels. */
export function table(rows: string[][]): string {
  const widths = at(rows, 0).map((_, column) =>
    Math.max(...rows.map((row) => at(row, column).length)),
  );
  const rule = widths.map((width, column) =>
    (column === 0 ? "" : ":").padStart(width, "-"),
  );
  const pad = (cell: string, column: number): string =>
    cell[column === 0 ? "padEnd" : "padStart"](at(widths, column));
  return rows
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map(pad).join(" | ")} |`)
    .join("\n");
}

const seconds = (value: number): string => `${value.toFixed(1)} s`;
const giga = (value: number): string => (value / 1e9).toFixed(1);
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const verdict = (met: boolean): string => (met ? "met" : "MISSED");
const gibibytes = (bytes: number): string =>
  `${(bytes / 2 ** 30).toFixed(2)} GiB`;
