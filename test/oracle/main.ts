/**
 * `npm run oracle`: writes the reference values again with Python's libraries,
 * runs the tests that read them, and has PEFT, transformers, llama.cpp and vLLM's
 * classes check freshly trained models. With `--live`, it does only the last, and
 * with `--exports` only their exports.
 * Exits with 1 if anything is out of bounds.
 */

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { runProcess } from "../../bench/process.ts";
import { ensurePython } from "../../bench/python.ts";
import { loadJob } from "../../lib/job/load.ts";
import type { Job } from "../../lib/job/schema.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { packageRoot } from "../../lib/package.ts";
import { checkExports } from "./export-check.ts";
import { writeLoggerReferences } from "./loggers.ts";
import { checkWithPeft } from "./peft-check.ts";
import {
  FAMILIES,
  MODELS_FOLDER,
  ORACLE_FOLDER,
  SMOLLM2,
} from "./reference.ts";
import { checkWithVllm } from "./vllm/check.ts";

const { values: flags } = parseArgs({
  options: { live: { type: "boolean" }, exports: { type: "boolean" } },
});
const python = await ensurePython();

async function runScript(script: string, args: string[]): Promise<void> {
  const file = join(packageRoot, "test", "oracle", "python", script);
  await runProcess(python.program, [file, ...args]);
}

async function writeReferences(): Promise<void> {
  const { folder } = await locateModel(SMOLLM2.name, SMOLLM2);
  const scripts = {
    "checkpoints.py": [MODELS_FOLDER],
    "families.py": [MODELS_FOLDER, ORACLE_FOLDER],
    "all_weights.py": [MODELS_FOLDER, ORACLE_FOLDER],
    "nf4.py": [MODELS_FOLDER, ORACLE_FOLDER],
    "losses.py": [
      join(MODELS_FOLDER, "llama"),
      join(ORACLE_FOLDER, "losses.json"),
    ],
    "sampling.py": [
      join(MODELS_FOLDER, "llama"),
      join(ORACLE_FOLDER, "sampling.json"),
    ],
    "optimizers.py": [ORACLE_FOLDER],
    "objectives.py": [join(MODELS_FOLDER, "llama"), ORACLE_FOLDER],
    "smollm2.py": [folder, join(ORACLE_FOLDER, "smollm2.json")],
    "../../model/tokenizer_oracle.py": [],
  };
  for (const [script, args] of Object.entries(scripts)) {
    console.error(`Running ${script}`);
    await runScript(script, args);
  }
  console.error("Running TensorBoard's reader and W&B's client");
  await writeLoggerReferences(python.program);
}

function testsPass(): boolean {
  const files = [
    "test/oracle",
    "test/algorithms",
    "test/model",
    "test/loggers",
    "test/engine",
  ];
  const { status } = spawnSync("npx", ["vitest", "run", ...files], {
    cwd: packageRoot,
    stdio: "inherit",
  });
  return status === 0;
}

function liveJobs(): Record<string, Job> {
  const short = ["steps=3", "data.eval=null"];
  // A random model answers nothing right, so noise is what moves its adapter.
  const noise = join(packageRoot, "bench", "random-reward.ts");
  const tiny = (family: string, ...more: string[]): Job =>
    loadJob("quickstart", [
      ...short,
      `model=${JSON.stringify(join(MODELS_FOLDER, family))}`,
      `rewards=${JSON.stringify([noise])}`,
      "optimizer.learningRate=0.003",
      ...more,
    ]);
  return {
    ...Object.fromEntries(FAMILIES.map((family) => [family, tiny(family)])),
    "qwen2, all weights": tiny("qwen2", "lora=null", "optimizer.type=muon"),
    "qwen3, all weights": tiny(
      "qwen3",
      "lora=null",
      "optimizer.type=adamw8bit",
      "template.arguments={enable_thinking: false}",
    ),
    "llama, rsLoRA": tiny(
      "llama",
      "lora={rank: 6, rslora: true, dropout: 0.1, targets: [q_proj, down_proj]}",
    ),
    "llama, 4-bit": tiny("llama", "model.quantize=nf4"),
    SmolLM2: loadJob("quickstart", short),
  };
}

const failures: string[] = [];
if (!flags.live && !flags.exports) {
  await writeReferences();
  if (!testsPass()) failures.push("the tests");
}
for (const [name, job] of Object.entries(liveJobs())) {
  // PEFT's own loader would put the adapter on a base that is not quantised.
  const withPeft = !flags.exports && !job.model.quantize;
  for (const check of [...(withPeft ? [checkWithPeft] : []), checkExports]) {
    const { passed, lines } = await check(job, runScript);
    const what = check === checkExports ? `${name}, exported` : name;
    console.log(
      `${what}, after ${job.steps} steps: ${passed ? "ok" : "FAILED"}`,
    );
    for (const line of lines) console.log(`  ${line}`);
    if (!passed) failures.push(what);
  }
}
if (!(await checkWithVllm(python.program))) failures.push("vLLM");
if (failures.length > 0) {
  console.error(`Out of bounds: ${failures.join(", ")}.`);
  process.exitCode = 1;
}
