/** The work that both trainers are given, derived from one resolved Cohort job. */

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { range } from "../lib/arrays.ts";
import { loadData } from "../lib/data/dataset.ts";
import { dataOrder } from "../lib/data/order.ts";
import { InputError } from "../lib/errors.ts";
import { loadJob, resolveJob } from "../lib/job/load.ts";
import type { Job } from "../lib/job/schema.ts";
import { locateModel } from "../lib/model/locate.ts";
import { loadTokenizer, type Message } from "../lib/model/tokenizer.ts";
import { packageRoot } from "../lib/package.ts";

interface Definition {
  /** How many times as fast as TRL Cohort must be. */
  targetSpeedup: number;
  /** The counterpart of the job's reward in `python/train.py`. */
  reward: "number" | "random";
  makeJob(gsm8kFile: string): Job;
}

const DEFINITIONS = {
  quickstart: {
    targetSpeedup: 4,
    reward: "number",
    makeJob: (): Job => loadJob("quickstart", ["steps=10", "data.eval=null"]),
  },
  gsm8k: { targetSpeedup: 2.5, reward: "random", makeJob: gsm8kJob },
} satisfies Record<string, Definition>;

export type WorkloadName = keyof typeof DEFINITIONS;
export const WORKLOAD_NAMES = Object.keys(DEFINITIONS) as WorkloadName[];

export interface Workload extends Omit<Definition, "makeJob"> {
  name: WorkloadName;
  job: Job;
  modelFolder: string;
  /** Every step's prompts, in the order in which Cohort trains on them. */
  rows: { messages: Message[]; gold: string | null; promptIds: number[] }[];
}

export async function prepareWorkload(
  name: WorkloadName,
  gsm8kFile: string,
): Promise<Workload> {
  const { makeJob, ...definition } = DEFINITIONS[name];
  const job = makeJob(gsm8kFile);
  const { folder } = await locateModel(job.model.name, {
    revision: job.model.revision ?? undefined,
  });
  const tokenizer = loadTokenizer(folder);
  const rowAt = dataOrder((await loadData(job)).train, job.seed);
  const rows = range((job.steps ?? 0) * job.batch.prompts).map((place) => {
    const { messages, gold } = rowAt(place);
    return { messages, gold, promptIds: tokenizer.encodeChat(messages) };
  });
  return { ...definition, name, job, modelFolder: folder, rows };
}

function gsm8kJob(file: string): Job {
  if (!existsSync(file)) {
    throw new InputError(
      "The gsm8k workload needs GSM8K's train.jsonl (github.com/openai/grade-school-math). Give its path with --gsm8k FILE, or run --only quickstart.",
    );
  }
  const { model, lora, loss, optimizer } = loadJob("quickstart", []);
  return resolveJob(
    {
      model,
      data: { train: resolve(file) },
      rewards: [join(packageRoot, "bench", "random-reward.ts")],
      steps: 3,
      batch: { prompts: 4, replies: 8 },
      sampling: { maxTokens: 128, ignoreStop: true },
      lora,
      loss,
      optimizer,
    },
    packageRoot,
  );
}
