/**
 * A training's tensors on disk. The engine reads and writes them itself, one at a
 * time, so they are never all in memory twice and never cross to its parent.
 */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { at } from "../../arrays.ts";
import { isSystemError, OutageError } from "../../errors.ts";
import { fromFloat32, requireFinite, toBfloat16 } from "../../model/floats.ts";
import {
  openSafetensors,
  type SafetensorsFile,
} from "../../model/safetensors.ts";
import {
  type LazyTensor,
  streamSafetensors,
} from "../../model/safetensors-writer.ts";
import { WEIGHTS_FILE } from "../../model/weights.ts";
import {
  type Checksums,
  OPTIMIZER_FILE,
  type Precision,
  REFERENCE_FILE,
} from "../engine.ts";
import { tidy } from "../executor.ts";
import type { OptimizerState } from "../optimizers/optimizer.ts";
import type { Parameter, RuleState } from "../optimizers/rule.ts";
import { castTo, storageOf, upload, uploadBytes } from "../xla/storage.ts";
import type { Tensor } from "../xla/tensorflow.ts";

/** As transformers reads them. Vectors stay float32, as they are in the decoder. */
export function saveWeights(
  folder: string,
  parameters: Parameter[],
  values: Tensor[],
  precision: Precision,
): Promise<Checksums> {
  const tensors = parameters.map(({ name, shape }, index): LazyTensor => {
    const finite = (): Float32Array =>
      requireFinite(at(values, index).dataSync<"float32">());
    return precision === "bf16" && shape.length > 1
      ? { name, shape, dtype: "BF16", read: () => toBfloat16(finite()) }
      : { name, shape, dtype: "F32", read: () => fromFloat32(finite()).bytes };
  });
  return save(folder, WEIGHTS_FILE, tensors, { format: "pt" });
}

export function saveReference(
  folder: string,
  parameters: Parameter[],
  values: Tensor[],
): Promise<Checksums> {
  const tensors = parameters.map(({ name }, i) => lazy(name, at(values, i)));
  return save(folder, REFERENCE_FILE, tensors, {});
}

/** Null if the reference was the base model. */
export function readReference(
  folder: string,
  parameters: Parameter[],
): Tensor[] | null {
  if (!existsSync(join(folder, REFERENCE_FILE))) return null;
  return reading(join(folder, REFERENCE_FILE), (file) =>
    parameters.map(({ name, shape }) => upload(file.read(name, shape), "f32")),
  );
}

/** A tensor's name is its key in the rule's state, a dot, and its parameter's name. */
export function saveOptimizer(
  folder: string,
  parameters: Parameter[],
  { updates, tensors }: OptimizerState,
): Promise<Checksums> {
  const named = parameters.flatMap(({ name }, index) =>
    Object.entries(tensors[index] ?? {}).map(([key, tensor]) =>
      lazy(`${key}.${name}`, tensor),
    ),
  );
  return save(folder, OPTIMIZER_FILE, named, { updates: String(updates) });
}

export function readOptimizer(
  folder: string,
  parameters: Parameter[],
): OptimizerState {
  return reading(join(folder, OPTIMIZER_FILE), (file) => {
    const states = new Map<string, RuleState>();
    for (const name of file.names) {
      const dot = name.indexOf(".");
      const owner = name.slice(dot + 1);
      const { dtype, shape, bytes } = file.readBytes(name);
      const tensor =
        dtype === "U8"
          ? uploadBytes(bytes, shape)
          : upload({ dtype, shape, bytes }, "f32");
      states.set(owner, { ...states.get(owner), [name.slice(0, dot)]: tensor });
    }
    const tensors = parameters.map(({ name }) => states.get(name));
    return { updates: Number(file.metadata.updates), tensors };
  });
}

function reading<T>(path: string, read: (file: SafetensorsFile) => T): T {
  const file = openSafetensors(path);
  try {
    return tidy(() => read(file));
  } finally {
    file.close();
  }
}

async function save(
  folder: string,
  name: string,
  tensors: LazyTensor[],
  metadata: Record<string, string>,
): Promise<Checksums> {
  const file = join(folder, name);
  try {
    return { [name]: await streamSafetensors(file, tensors, metadata) };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new OutageError(`Cannot write ${file} (${error.message}).`);
  }
}

function lazy(name: string, tensor: Tensor): LazyTensor {
  const { shape } = tensor;
  if (storageOf(tensor).element === "u8") {
    return { name, shape, dtype: "U8", read: () => bytesOf(tensor) };
  }
  const read = (): Uint8Array =>
    fromFloat32(tensor.dataSync<"float32">()).bytes;
  return { name, shape, dtype: "F32", read };
}

/** TensorFlow.js can read them only as integers. */
function bytesOf(tensor: Tensor): Uint8Array {
  return new Uint8Array(tidy(() => castTo(tensor, "i32").dataSync()));
}
