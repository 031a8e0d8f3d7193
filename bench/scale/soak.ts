/** A long run of a tiny model, in which anything that a step leaves behind adds up. */

import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import type { Job } from "../../lib/job/schema.ts";
import { randomStream } from "../../lib/random.ts";
import { judgeSoak } from "./flatness.ts";
import { noiseJob, writePrompts } from "./jobs.ts";
import { writeRandomModel } from "./models.ts";
import { trainProbed } from "./probed.ts";
import type { Result } from "./result.ts";

const STEPS = 5000;
const LONGEST_PROMPT = 600;

export async function measureSoak(folder: string): Promise<Result> {
  return judgeSoak(await trainProbed(folder, await soakJob(folder)));
}

/** The model's 64 tokens are about equally likely, so replies end at any length. */
async function soakJob(folder: string): Promise<Job> {
  const model = join(folder, "model");
  await writeRandomModel(model, "tiny");
  const random = randomStream(0);
  const lengths = (count: number): number[] =>
    range(count).map(() => Math.ceil(LONGEST_PROMPT ** random()));
  return noiseJob({
    model,
    data: {
      train: await writePrompts(folder, "train", lengths(3000)),
      eval: await writePrompts(folder, "eval", lengths(8)),
    },
    steps: STEPS,
    engine: { threads: 1 },
    batch: { prompts: 2, replies: 4 },
    sampling: { maxTokens: 48, stopIds: range(8) },
    loss: { type: "dapo", beta: 0.04 },
    // Too low to change the replies' lengths, and with them a step's work.
    optimizer: { type: "adamw", learningRate: 1e-6 },
    eval: { every: { steps: 50 } },
    checkpoint: { every: 25, best: true },
    loggers: { tensorboard: {} },
  });
}
