/** A whole model in one GGUF file, with its tokenizer and chat template. */

import { join } from "node:path";
import { at } from "../../arrays.ts";
import type { Architecture } from "../../model/architecture.ts";
import { fromFloat32 } from "../../model/floats.ts";
import { readJsonFile } from "../../model/json-file.ts";
import { ropeKeys, ropeTheta, unscaledFrequencies } from "../../model/rope.ts";
import { byteLength } from "../../model/safetensors.ts";
import {
  type ModelTensor,
  type WholeModel,
  type WriteOptions,
  withModelTensors,
} from "../model-tensors.ts";
import { type GgufTensor, type Metadata, writeGguf } from "./file.ts";
import { ggufName, inRopeOrder, requireGgufShape } from "./layout.ts";
import { vocabularyOf } from "./vocabulary.ts";

const FILE_TYPES = { float32: 0, float16: 1, bfloat16: 32 };

interface GgufOptions extends WriteOptions {
  name?: string;
  /** Keys to write in place of the tokenizer's. */
  vocabulary?: Metadata;
}

/** Gives a warning for each way in which llama.cpp will treat text differently. */
export function writeGgufModel(
  file: string,
  model: WholeModel,
  options: GgufOptions = {},
): Promise<string[]> {
  // llama.cpp has no 16-bit kernels for norms and biases.
  const formats = { ...options, vectors: "float32" } as const;
  return withModelTensors(model, formats, async (tensors, architecture) => {
    requireGgufShape(architecture);
    const config = readJsonFile(join(model.folder, "config.json"), ropeKeys);
    const theta = ropeTheta(config);
    const vocabulary = options.vocabulary
      ? { metadata: options.vocabulary, warnings: [] }
      : vocabularyOf(model, architecture.vocab);
    const metadata = {
      "general.architecture": architecture.family,
      "general.type": "model",
      "general.name": options.name,
      "general.file_type": { u32: FILE_TYPES[options.dtype ?? "float32"] },
      ...shapeKeys(architecture, theta),
      ...vocabulary.metadata,
    };
    await writeGguf(file, metadata, [
      ...ropeScaling(architecture, theta),
      ...tensors.map((tensor) => arranged(tensor, architecture)),
    ]);
    return vocabulary.warnings;
  });
}

function shapeKeys(architecture: Architecture, theta: number): Metadata {
  const keys: Metadata = {
    vocab_size: { u32: architecture.vocab },
    context_length: { u32: architecture.context },
    block_count: { u32: architecture.layers },
    embedding_length: { u32: architecture.hidden },
    feed_forward_length: { u32: architecture.mlp },
    "attention.head_count": { u32: architecture.heads },
    "attention.head_count_kv": { u32: architecture.kvHeads },
    "attention.key_length": { u32: architecture.headDim },
    "attention.value_length": { u32: architecture.headDim },
    "attention.layer_norm_rms_epsilon": { f32: architecture.normEpsilon },
    "rope.dimension_count": { u32: architecture.headDim },
    "rope.freq_base": { f32: theta },
  };
  return Object.fromEntries(
    Object.entries(keys).map(([key, value]) => [
      `${architecture.family}.${key}`,
      value,
    ]),
  );
}

/** Llama 3's scaling is a tensor: what each frequency is divided by. */
function ropeScaling(
  { ropeFrequencies, headDim }: Architecture,
  theta: number,
): GgufTensor[] {
  const divisors = Float32Array.from(
    unscaledFrequencies(theta, headDim),
    (frequency, pair) => frequency / at(ropeFrequencies, pair),
  );
  if (divisors.every((divisor) => divisor === 1)) return [];
  const { dtype, shape, bytes } = fromFloat32(divisors);
  return [{ name: "rope_freqs.weight", dtype, shape, read: () => [bytes] }];
}

function arranged(
  { entry: { name, shape }, dtype, read }: ModelTensor,
  architecture: Architecture,
): GgufTensor {
  const rowBytes = byteLength(dtype, shape.slice(1));
  return {
    name: ggufName(name),
    dtype,
    shape,
    *read(): Generator<Uint8Array> {
      for (const bytes of read()) {
        yield inRopeOrder(architecture, name, bytes, rowBytes);
      }
    },
  };
}
