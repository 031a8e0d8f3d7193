/** `cohort init`. */

import { parse, stringify } from "yaml";
import { fileLayer } from "../lib/job/file.ts";
import { fromTrl } from "../lib/job/trl/convert.ts";
import { print, printJson } from "./terminal/output.ts";
import { inert } from "./terminal/text.ts";

interface Flags {
  fromTrl?: string;
  json?: boolean;
}

const STARTER = `# Check it with "cohort train FILE --dry-run", which prints every other option.
model: HuggingFaceTB/SmolLM2-135M-Instruct # a Hub id or a folder
data:
  train: problems.jsonl # rows of prompt and gold: a file, or hub:ORG/NAME
  heldOut: 0.1 # or give eval: held-out.jsonl
rewards: [number] # built in, or ./my-reward.ts, or ./my_reward.py
steps: 40
batch: { prompts: 8, replies: 8 }
sampling: { temperature: 1, maxTokens: 256 }
lora: { rank: 16, alpha: 32 } # null trains all weights
optimizer: { learningRate: 1e-4 }
seed: 0`;

export async function run(flags: Flags): Promise<void> {
  if (flags.fromTrl === undefined) {
    return flags.json ? printJson(parse(STARTER)) : print([STARTER]);
  }
  const { job, notes } = fromTrl(fileLayer(flags.fromTrl));
  for (const note of notes) process.stderr.write(inert(`${note}\n`));
  return flags.json ? printJson(job) : print([stringify(job).trimEnd()]);
}
