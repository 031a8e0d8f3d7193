/** A step on a 4-bit base against the same step on bf16. */

import { join } from "node:path";
import { loadJob } from "../lib/job/load.ts";
import { runCohort } from "./cohort.ts";
import type { Part } from "./part.ts";
import { table } from "./report.ts";
import { figuresOf } from "./training/figures.ts";

/** With noise for a reward and no early stop, both train on every reply in full. */
const SETTINGS = [
  "steps=2",
  "data.eval=null",
  "sampling.ignoreStop=true",
  `rewards=${JSON.stringify([join(import.meta.dirname, "random-reward.ts")])}`,
];

export const fourBits: Part = async () => {
  console.error("Running Cohort on a bf16 base and on a 4-bit one");
  const run = async (...settings: string[]) =>
    figuresOf(
      await runCohort(loadJob("quickstart", [...SETTINGS, ...settings])),
    );
  const figures = { bf16: await run(), NF4: await run("model.quantize=nf4") };
  const text = table([
    ["quickstart, 2 steps of full replies", "Seconds", "Useful TFLOP", "GiB"],
    ...Object.entries(figures).map(([name, side]) => [
      name,
      side.stepSeconds.toFixed(1),
      ((side.usefulFlopsPerSecond * side.stepSeconds) / 1e12).toFixed(2),
      (side.peakMemoryBytes / 2 ** 30).toFixed(2),
    ]),
  ]);
  const ratio = figures.NF4.stepSeconds / figures.bf16.stepSeconds;
  const name = "four-bits: NF4's step time over bf16's";
  return { text, figures, targets: [{ name, ratio, most: 1.3 }] };
};
