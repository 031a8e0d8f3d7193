/** Unlike jobs on SmolLM2: what a dry run says of each, and what it then takes. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { loadJob } from "../../lib/job/load.ts";
import { packageRoot } from "../../lib/package.ts";
import { randomStream } from "../../lib/random.ts";
import { estimatedPeak, runCohort } from "../cohort.ts";
import { type Figure, share } from "./figure.ts";

/** With noise for a reward and no early stop, every reply is trained on in full. */
const COMMON = [
  "steps=2",
  "data.eval=null",
  "sampling.ignoreStop=true",
  `rewards=${JSON.stringify([join(packageRoot, "bench", "random-reward.ts")])}`,
];

export const JOBS = {
  lora: () => [],
  nf4: () => ["model.quantize=nf4"],
  "all-weights": () => ["lora=null", "loss.beta=0.04", "batch.prompts=1"],
  "long-prompts": (folder) => [
    `data.train=${JSON.stringify(writeLongPrompts(folder))}`,
    "precision=float32",
    "batch={prompts: 1, replies: 4}",
    "steps=1",
  ],
} satisfies Record<string, (folder: string) => string[]>;

export type JobName = keyof typeof JOBS;

/** Of about 1,500 tokens. */
function writeLongPrompts(folder: string): string {
  const random = randomStream(0);
  const words = "the old ship sailed past a quiet harbour before dawn".split(
    " ",
  );
  const word = (): string | undefined =>
    words[Math.floor(random() * words.length)];
  const rows = range(4).map(() =>
    JSON.stringify({ prompt: range(1500).map(word).join(" ") }),
  );
  const file = join(folder, "long.jsonl");
  writeFileSync(file, rows.join("\n"));
  return file;
}

export async function* jobFigures(
  names: JobName[],
  folder: string,
): AsyncGenerator<Figure> {
  for (const name of names) {
    const job = loadJob("quickstart", [...COMMON, ...JOBS[name](folder)]);
    const estimate = await estimatedPeak(folder, job);
    const run = await runCohort(job);
    const title = `Estimate against the peak, ${name}`;
    yield { ...share(title, estimate, run.peakMemoryBytes, 1.25), least: 0.75 };
  }
}
