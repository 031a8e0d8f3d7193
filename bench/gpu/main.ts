/**
 * `npm run gpu:programs -- MODEL --out DIR`: writes out the GPU's programs for a
 * model's shape, with inputs, the CPU's outputs, and the script that checks them.
 */

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Command, Option } from "commander";
import { wholeNumber } from "../../cli/flags.ts";
import { paddedRows } from "../../lib/engine/buckets.ts";
import { gpu } from "../../lib/engine/primitives/gpu.ts";
import { loadTensorFlow } from "../../lib/engine/xla/tensorflow.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { ensureRuntime } from "../../lib/setup/runtime.ts";
import { recordCases } from "./cases.ts";
import { Recorder } from "./recorder.ts";

const FORMAT = 1;
const SCRIPTS = ["check.py", "reference.py"];

const command = new Command("npm run gpu:programs --")
  .argument("<model>", "a Hub id or a folder; its weights are not read")
  .requiredOption("--out <folder>", "where to write")
  .option("--rows <count>", "tokens in a micro-batch", wholeNumber(1), 1024)
  .option("--replies <count>", "in a decoding step", wholeNumber(1, 256), 64)
  .option("--context <count>", "tokens that each has", wholeNumber(1), 1024)
  .addOption(
    new Option("--precision <type>")
      .choices(["bf16", "float32"])
      .default("bf16"),
  )
  .parse();
const { out, precision, ...given } = command.opts();
const [model = ""] = command.args;

const { folder } = await locateModel(model, { weights: false });
const architecture = readArchitecture(folder);
process.env.TF_CPP_MIN_LOG_LEVEL = "2";
process.env.TF_ENABLE_ONEDNN_OPTS = "0";
loadTensorFlow(await ensureRuntime({ kernels: "none" }));

const recorder = new Recorder();
const ops = gpu(precision);
const sizes = {
  rows: paddedRows(given.rows),
  replies: ops.buckets.rows(given.replies),
  context: ops.buckets.context(given.context),
};
const plan = {
  microBatchTokens: sizes.rows,
  recompute: false,
  cacheTokens: sizes.replies * sizes.context,
};
const executor = recorder.compiler;
recordCases(
  recorder,
  { architecture, precision, plan, executor, ops, spell: () => "" },
  sizes,
);

mkdirSync(out, { recursive: true });
const programs = recorder.programs.map(({ text, ...program }) => {
  writeFileSync(join(out, `${program.name}.mlir`), text);
  return program;
});
const { inputs, sample } = recorder;
writeFileSync(
  join(out, "programs.json"),
  JSON.stringify({
    format: FORMAT,
    architecture,
    precision,
    sizes,
    sample,
    inputs,
    programs,
  }),
);
for (const script of SCRIPTS) {
  copyFileSync(join(import.meta.dirname, script), join(out, script));
}
console.log(
  `Wrote ${programs.length} programs. Where JAX and PyTorch are installed, run:\n  python ${resolve(out, "check.py")}`,
);
