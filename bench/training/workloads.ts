/** The work that both trainers are given, derived from one resolved Cohort job. */

import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { range } from "../../lib/arrays.ts";
import { loadData } from "../../lib/data/dataset.ts";
import { dataOrder } from "../../lib/data/order.ts";
import { InputError } from "../../lib/errors.ts";
import { loadJob, resolveJob } from "../../lib/job/load.ts";
import type { Job } from "../../lib/job/schema.ts";
import { loadTokenizer, type Message } from "../../lib/model/tokenizer.ts";
import { packageRoot } from "../../lib/package.ts";
import { longPrompts } from "../long-prompts.ts";
import { quickstartModel } from "../model.ts";

interface Inputs {
  gsm8kFile: string;
  modelFolder: string;
  scratch: string;
}

interface Definition {
  /** How many times as fast as TRL Cohort must be. */
  speedup: number;
  /** The share of the best matrix product's FLOP/s that it must reach. */
  flopsShare?: number;
  /** The counterpart of the job's reward in `python/train.py`. */
  reward: "number" | "random";
  makeJob(inputs: Inputs): Job;
}

const DEFINITIONS = {
  quickstart: {
    speedup: 8,
    reward: "number",
    makeJob: (): Job => quickstart("steps=10"),
  },
  gsm8k: { speedup: 4, flopsShare: 0.7, reward: "random", makeJob: gsm8kJob },
  "long-prompts": { speedup: 10, reward: "random", makeJob: longPromptsJob },
  "all-weights": {
    speedup: 3,
    reward: "number",
    makeJob: (): Job =>
      quickstart(
        "steps=3",
        "lora=null",
        "loss.beta=0.04",
        "optimizer.learningRate=2e-5",
      ),
  },
} satisfies Record<string, Definition>;

export type WorkloadName = keyof typeof DEFINITIONS;

export interface Workload extends Omit<Definition, "makeJob"> {
  name: WorkloadName;
  job: Job;
  modelFolder: string;
  /** Every step's prompts, in the order in which Cohort trains on them. */
  rows: { messages: Message[]; gold: string | null; promptIds: number[] }[];
}

/** The job may name files in `scratch`. */
export async function prepareWorkload(
  name: WorkloadName,
  gsm8kFile: string,
  scratch: string,
): Promise<Workload> {
  const { makeJob, ...definition } = DEFINITIONS[name];
  const modelFolder = await quickstartModel();
  const job = makeJob({ gsm8kFile, modelFolder, scratch });
  const tokenizer = loadTokenizer(modelFolder);
  const rowAt = dataOrder((await loadData(job)).train, job.seed);
  const rows = range((job.steps ?? 0) * job.batch.prompts).map((place) => {
    const { messages, gold } = rowAt(place);
    return { messages, gold, promptIds: tokenizer.encodeChat(messages) };
  });
  return { ...definition, name, job, modelFolder, rows };
}

function quickstart(...settings: string[]): Job {
  return loadJob("quickstart", ["data.eval=null", ...settings]);
}

function gsm8kJob({ gsm8kFile }: Inputs): Job {
  if (!existsSync(gsm8kFile)) {
    throw new InputError(
      "The gsm8k part needs GSM8K's train.jsonl (github.com/openai/grade-school-math). Give its path with --gsm8k FILE, or name the other parts with --only.",
    );
  }
  return fullRepliesJob(resolve(gsm8kFile), {
    steps: 3,
    prompts: 4,
    tokens: 128,
  });
}

function longPromptsJob({ modelFolder, scratch }: Inputs): Job {
  const file = join(scratch, "long-prompts.jsonl");
  const prompts = longPrompts(loadTokenizer(modelFolder), 4, 1000);
  const lines = prompts.map((prompt) => JSON.stringify({ prompt }));
  writeFileSync(file, lines.join("\n"));
  return fullRepliesJob(file, { steps: 2, prompts: 2, tokens: 64 });
}

/** Every reply has exactly `tokens` tokens, and no group is flat. */
function fullRepliesJob(
  train: string,
  { steps, prompts, tokens }: Record<"steps" | "prompts" | "tokens", number>,
): Job {
  const { model, lora, loss, optimizer } = quickstart();
  return resolveJob(
    {
      model,
      data: { train },
      rewards: [join(packageRoot, "bench", "random-reward.ts")],
      steps,
      batch: { prompts, replies: 8 },
      sampling: { maxTokens: tokens, ignoreStop: true },
      lora,
      loss,
      optimizer,
    },
    packageRoot,
  );
}
