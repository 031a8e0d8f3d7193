/** A policy as one whole model, whose tensors are made as they are written. */

import { sum } from "../arrays.ts";
import type { Quantize } from "../engine/options.ts";
import { InputError } from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import {
  type Architecture,
  type WeightEntry,
  weightList,
} from "../model/architecture.ts";
import { readArchitecture } from "../model/config.ts";
import { byteLength, type StoredTensor } from "../model/safetensors.ts";
import type { TemplateSettings } from "../model/tokenizer.ts";
import { openWeights } from "../model/weights.ts";
import type { OnProgress } from "../progress.ts";
import { DTYPES, type Dtype } from "./dtypes.ts";
import { blocksOf, readerOf, updatesOf, withUpdate } from "./merge.ts";
import type { RoundingMeter } from "./rounding.ts";

export interface WholeModel {
  /** A folder with a config, a tokenizer and safetensors weights. */
  folder: string;
  /** The job's `model.quantize`. */
  quantize?: Quantize;
  adapter?: Adapter | null;
  /** The job's. */
  template?: TemplateSettings;
  /** The job's, besides the model's own. */
  stopIds?: number[];
}

export interface WriteOptions {
  /** The default is float32. */
  dtype?: Dtype;
  /** `base` is the folder that a model with all weights trained began as. */
  rounding?: { meter: RoundingMeter; base: string | null };
  onProgress?: OnProgress;
  signal?: AbortSignal;
}

export interface ModelTensor {
  entry: WeightEntry;
  dtype: StoredTensor["dtype"];
  /** Blocks of whole heads. */
  read(): Iterable<Uint8Array>;
}

/** `vectors` is the format of norms and biases, where that is not `dtype`. */
export async function withModelTensors<Result>(
  { folder, quantize = null, adapter }: WholeModel,
  options: WriteOptions & { vectors?: Dtype },
  write: (
    tensors: ModelTensor[],
    architecture: Architecture,
  ) => Promise<Result>,
): Promise<Result> {
  const { dtype = "float32", vectors = dtype, rounding } = options;
  const architecture = readArchitecture(folder);
  const updates = adapter && updatesOf(adapter, architecture);
  const entries = weightList(architecture);
  const dtypeOf = ({ kind }: WeightEntry): Dtype =>
    kind === "vector" ? vectors : dtype;
  const total = sum(
    entries.map((entry) =>
      byteLength(DTYPES[dtypeOf(entry)].stored, entry.shape),
    ),
  );
  let done = 0;
  const untrained = rounding?.base ? openWeights(rounding.base) : null;
  const file = openWeights(folder);

  function* read(entry: WeightEntry): Generator<Uint8Array> {
    const stored = readerOf(file, entry, quantize);
    const before = untrained && readerOf(untrained, entry, null);
    const update = updates?.get(entry.name);
    const format = dtypeOf(entry);
    for (const [start, end] of blocksOf(entry, architecture)) {
      options.signal?.throwIfAborted();
      const rows = stored(start, end);
      const trained = update ? withUpdate(rows, start, update) : rows;
      requireInRange(trained, entry.name, format);
      const bytes = DTYPES[format].encode(trained);
      rounding?.meter.add(before?.(start, end) ?? rows, trained, bytes, format);
      done += bytes.length;
      const task = "Writing the weights";
      options.onProgress?.({ task, done, total, unit: "bytes" });
      yield bytes;
    }
  }

  try {
    const tensors = entries.map((entry) => ({
      entry,
      dtype: DTYPES[dtypeOf(entry)].stored,
      read: () => read(entry),
    }));
    return await write(tensors, architecture);
  } finally {
    file.close();
    untrained?.close();
  }
}

function requireInRange(
  values: Float32Array,
  name: string,
  dtype: Dtype,
): void {
  const { limit } = DTYPES[dtype];
  for (let i = 0; i < values.length; i++) {
    const value = values[i] as number;
    if (Math.abs(value) < limit) continue;
    throw new InputError(
      Number.isFinite(value)
        ? `${name} holds ${value}, which is too large for ${dtype}. Use float32.`
        : `${name} holds ${value}, so the weights are of no use. Take an earlier checkpoint.`,
    );
  }
}
