/**
 * `npm run bench`: Cohort and its peers in turn, on the same work and all the
 * cores. Exits with 1 if a target is missed.
 */

import { join } from "node:path";
import { Command, Option } from "commander";
import { thisMachine } from "../lib/engine/plan.ts";
import { packageRoot } from "../lib/package.ts";
import { runCommand } from "./command.ts";
import { decoding } from "./decoding.ts";
import { fourBits } from "./four-bits.ts";
import { measureProducts } from "./matrix-product.ts";
import { isMet, type Part, type Result } from "./part.ts";
import { ensurePython } from "./python.ts";
import { targetTable } from "./report.ts";
import { describeMachine } from "./saved.ts";
import { startUp } from "./start-up.ts";
import { againstTrl } from "./training/part.ts";

const PARTS = {
  quickstart: againstTrl("quickstart"),
  gsm8k: againstTrl("gsm8k"),
  "long-prompts": againstTrl("long-prompts"),
  "all-weights": againstTrl("all-weights"),
  decoding,
  "four-bits": fourBits,
  "start-up": startUp,
} satisfies Record<string, Part>;

type PartName = keyof typeof PARTS;
const PART_NAMES = Object.keys(PARTS) as PartName[];

const DEFAULT_GSM8K = join(packageRoot, "../shared/data/gsm8k/train.jsonl");

interface Options {
  only?: PartName[];
  gsm8k?: string;
  trials?: boolean;
  reusePeer?: boolean;
  cohortOnly?: boolean;
  json?: boolean;
}

async function benchmark(options: Options): Promise<void> {
  const { only = PART_NAMES, trials = false, reusePeer = false } = options;
  const gsm8kFile = options.gsm8k ?? DEFAULT_GSM8K;
  const print = (text: string): void => {
    if (!options.json) console.log(`${text}\n`);
  };
  const python = options.cohortOnly ? null : await ensurePython();
  const packages = python?.versions ?? {};
  const machine = `${describeMachine()}, ${thisMachine("cpu").kernels[0]} kernels`;
  print([machine, ...listed(packages, String)].join(", "));

  // This also builds the runtime, so a first install is not timed as a run.
  const products = await measureProducts(python);
  const rates = listed(products, (rate) => (rate / 1e9).toFixed(0));
  print(`Matrix products, in GFLOP/s: ${rates.join(", ")}`);
  const bestProduct = Math.max(...Object.values(products));

  const setting = { python, reusePeer, trials, gsm8kFile, bestProduct };
  const parts: Partial<Record<PartName, Result>> = {};
  for (const name of only) {
    parts[name] = await PARTS[name](setting);
    print(parts[name].text);
  }
  const targets = Object.values(parts).flatMap((part) => part.targets);
  print(targetTable(targets));
  if (options.json) {
    const report = { version: 1, machine, packages, products, parts };
    console.log(JSON.stringify(report));
  }
  if (!targets.every(isMet)) process.exitCode = 1;
}

function listed<T>(
  values: Record<string, T>,
  format: (value: T) => string,
): string[] {
  return Object.entries(values).map(
    ([key, value]) => `${key} ${format(value)}`,
  );
}

await runCommand(
  new Command("npm run bench --")
    .description("Compare Cohort with TRL, llama.cpp and transformers.")
    .addOption(
      new Option("--only <parts...>", "run these parts").choices(PART_NAMES),
    )
    .option("--gsm8k <file>", "GSM8K's train.jsonl")
    .option("--trials", "search again for TRL's fastest settings")
    .option("--reuse-peer", "take a peer's figures from its last run")
    .addOption(
      new Option("--cohort-only", "leave out the peers and Python").conflicts([
        "trials",
        "reusePeer",
      ]),
    )
    .option("--json", "print the results as JSON")
    .action(benchmark),
);
