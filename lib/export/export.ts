/** Writes trained weights in another tool's format, with a model card. */

import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { InputError, messageOf } from "../errors.ts";
import { readArchitecture } from "../model/config.ts";
import { weightBytes } from "../model/size.ts";
import { remove } from "../runs/durable.ts";
import { progressTo, type Watch } from "../telemetry/events.ts";
import { modelCard } from "./card.ts";
import { fill, requireEmpty, type WrittenFile } from "./destination.ts";
import { canCompare, measureDrift } from "./drift.ts";
import type { Dtype } from "./dtypes.ts";
import { writeGgufAdapter } from "./gguf/adapter.ts";
import { writeGgufModel } from "./gguf/model.ts";
import { type Rounding, RoundingMeter } from "./rounding.ts";
import { locateBase, openSource, type Source, type Trained } from "./source.ts";
import { writeMergedModel, writePeftFolder } from "./transformers.ts";

export interface ExportOptions {
  format: "peft" | "merged" | "gguf";
  out: string;
  dtype: Dtype;
  /** For `gguf`. An adapter is all that `peft` ever writes. */
  adapterOnly?: boolean;
  shardBytes?: number;
  /** Whether 16-bit weights are loaded, to compare their log-probs. */
  compare: boolean;
}

export interface Exported {
  format: ExportOptions["format"];
  folder: string;
  files: WrittenFile[];
  dtype: Dtype;
  /** Null for weights from outside a run. */
  step: number | null;
  /** Null in float32, and if there is no update to lose. */
  rounding: Rounding | null;
  warnings: string[];
}

type Findings = Pick<Exported, "rounding" | "warnings">;

export async function exportWeights(
  source: Source,
  options: ExportOptions,
  watch: Watch,
): Promise<Exported> {
  const { format, out, dtype } = options;
  requireEmpty(out);
  const whole = format !== "peft" && !options.adapterOnly;
  const onProgress = progressTo(watch.onEvent);
  const trained = await openSource(source, { weights: whole, onProgress });
  const { model, base, run } = trained;
  const { adapter } = model;
  if (!whole && !adapter) {
    throw new InputError(
      `${source.weights} is a whole model, so it has no adapter. Use --format merged, or gguf without --adapter-only.`,
    );
  }
  const architecture = readArchitecture(model.folder);
  const plain = { ...architecture, quantized: undefined };
  const width = dtype === "float32" ? "float32" : "bf16";
  let findings: Findings = { rounding: null, warnings: [] };

  // To be compared, a 16-bit GGUF is written a second time.
  const copies =
    format === "gguf" && dtype !== "float32" && options.compare ? 2 : 1;
  const bytes = whole ? copies * weightBytes(plain, width, null) : 0;
  const files = await fill(out, bytes, async (draft) => {
    if (adapter && format === "gguf") {
      await writeGgufAdapter(
        join(draft, "adapter.gguf"),
        adapter,
        architecture,
      );
    }
    if (adapter && base && format === "peft") {
      writePeftFolder(draft, { ...model, adapter }, base);
    }
    if (whole) findings = await writeWhole(draft, trained, options, watch);
    const card = modelCard(trained, { ...options, ...findings });
    writeFileSync(join(draft, "README.md"), card);
  });
  const step = run?.step ?? null;
  return { format, folder: out, files, dtype, step, ...findings };
}

async function writeWhole(
  draft: string,
  { model, base, run }: Trained,
  { format, dtype, shardBytes, compare }: ExportOptions,
  watch: Watch,
): Promise<Findings> {
  const onProgress = progressTo(watch.onEvent);
  const meter = new RoundingMeter();
  const roundsUpdate = dtype !== "float32" && base;
  const untrained =
    roundsUpdate && !model.adapter
      ? await locateBase(base, { onProgress })
      : null;
  const plain = { dtype, shardBytes, onProgress, signal: watch.signal };
  const metered = {
    ...plain,
    ...(roundsUpdate && { rounding: { meter, base: untrained } }),
  };

  const warnings: string[] = [];
  if (format === "gguf") {
    const name = run?.job.name ?? basename(base?.name ?? model.folder);
    const file = join(draft, "model.gguf");
    warnings.push(...(await writeGgufModel(file, model, { ...metered, name })));
  } else {
    await writeMergedModel(draft, model, metered);
  }
  const weights = meter.result();
  if (!weights) return { rounding: null, warnings };
  const compared = compare && canCompare(model);
  if (compare && !compared) {
    warnings.push("There is too little free memory to compare log-probs.");
  }
  if (!compared) return { rounding: { weights, logprobs: null }, warnings };

  // The engine reads no GGUF, so it is given the same numbers as safetensors.
  const rounded = format === "gguf" ? join(draft, "rounded") : draft;
  if (rounded !== draft) {
    mkdirSync(rounded);
    await writeMergedModel(rounded, model, { ...plain, vectors: "float32" });
  }
  const folders = { base: untrained ?? model.folder, rounded };
  const logprobs = await measureDrift(model, folders, run, watch).catch(
    (error) => {
      watch.signal.throwIfAborted();
      // The model is written and sound. The cause may name a folder, so the card lacks it.
      watch.onEvent({ type: "notice", message: messageOf(error) });
      warnings.push("Log-probs could not be compared.");
      return null;
    },
  );
  if (rounded !== draft) remove(rounded);
  return { rounding: { weights, logprobs }, warnings };
}
