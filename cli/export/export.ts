/** `cohort export`. */

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../lib/errors.ts";
import { type Exported, exportWeights } from "../../lib/export/export.ts";
import { roundingLines } from "../../lib/export/rounding.ts";
import { size } from "../../lib/figures.ts";
import { weightsIn } from "../local/target.ts";
import { print, printJson, shortPath } from "../terminal/output.ts";
import { watched } from "../terminal/watch.ts";
import type { ExportFlags } from "./command.ts";

export async function run(path: string, flags: ExportFlags): Promise<void> {
  check(path, flags);
  const { model, shardMegabytes } = flags;
  const options = {
    ...flags,
    out: resolve(flags.out),
    shardBytes: shardMegabytes && 1e6 * shardMegabytes,
  };
  const exported = await watched(
    (watch) => {
      const { folder: weights, run } = weightsIn(path, watch.onEvent);
      const base = model && existsSync(model) ? resolve(model) : model;
      return exportWeights({ weights, run, model: base }, options, watch);
    },
    () => "Stopped. Nothing was written.",
  );
  for (const warning of exported.warnings) {
    process.stderr.write(`warning: ${warning}\n`);
  }
  if (flags.json) printJson(exported);
  else print(linesOf(exported));
}

function check(path: string, flags: ExportFlags): void {
  const { format, dtype, adapterOnly, shardMegabytes } = flags;
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(
      `There is no folder "${path}". Name a run folder. A cluster's job is fetched with cohort download.`,
    );
  }
  if (adapterOnly && format === "merged") {
    throw new InputError("--adapter-only goes with --format gguf.");
  }
  if (shardMegabytes && format !== "merged") {
    throw new InputError("--shard-megabytes goes with --format merged.");
  }
  if (dtype !== "float32" && (adapterOnly || format === "peft")) {
    throw new InputError(
      "--dtype is for a whole model. An adapter is always written in float32.",
    );
  }
}

function linesOf({ folder, files, step, dtype, rounding }: Exported): string[] {
  const width = Math.max(...files.map(({ name }) => name.length));
  const what = step === null ? "the weights" : `step ${step}`;
  return [
    `Exported ${what} to ${shortPath(folder)}, in ${dtype}:`,
    ...files.map(({ name, bytes }) =>
      `  ${name.padEnd(width)}  ${bytes < 1e6 ? "" : size(bytes)}`.trimEnd(),
    ),
    ...(rounding ? roundingLines(rounding) : []),
  ];
}
