/** `cohort export` and its flags. It loads when it is run. */

import { type Command, Option } from "commander";
import type { ExportOptions } from "../../lib/export/export.ts";
import { jsonOption, positive } from "../flags.ts";

export interface ExportFlags extends Omit<ExportOptions, "shardBytes"> {
  shardMegabytes?: number;
  model?: string;
  json?: boolean;
}

const DTYPES = ["float32", "bfloat16", "float16"];

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write trained weights for PEFT, transformers or llama.cpp")
    .argument(
      "<run>",
      "a run folder, its best/ or a checkpoint; or any adapter's or model's folder",
    )
    .addOption(
      new Option(
        "--format <format>",
        "an adapter, a whole model, or both as GGUF",
      )
        .choices(["peft", "merged", "gguf"])
        .makeOptionMandatory(),
    )
    .requiredOption("--out <folder>", "a new or empty folder")
    .addOption(
      new Option("--dtype <type>", "of a whole model's weights")
        .choices(DTYPES)
        .default("float32"),
    )
    .option(
      "--no-compare",
      "with 16 bits, do not load the model to compare log-probs",
    )
    .option(
      "--shard-megabytes <size>",
      "the largest file of a merged model (default: 5000)",
      positive(1e6),
    )
    .option("--adapter-only", "with gguf, leave the whole model out")
    .option("--model <model>", "the base model, if it has moved")
    .addOption(jsonOption())
    .action(async (run, flags) =>
      (await import("./export.ts")).run(run, flags),
    );
}
