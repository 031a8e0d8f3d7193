/** Reads the committed reference values, which `npm run oracle` writes. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { LossSettings } from "../../lib/algorithms/losses.ts";
import type { AdamWSettings, Sequence } from "../../lib/engine/engine.ts";
import { type Adapter, adapterLayout } from "../../lib/model/adapter.ts";
import { projectionName } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { readPeftAdapter } from "../../lib/model/peft.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { packageRoot } from "../../lib/package.ts";
import { relativeError } from "./compare.ts";

export const FAMILIES = ["llama", "qwen2", "qwen3"];
export const MODELS_FOLDER = join(packageRoot, "test", "fixtures", "models");
export const ORACLE_FOLDER = join(packageRoot, "test", "fixtures", "oracle");
export const SMOLLM2 = {
  name: "HuggingFaceTB/SmolLM2-135M-Instruct",
  revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
};

interface ForwardValues {
  /** Of each sequence's masked tokens. */
  logprobs: number[][];
  entropies: number[][];
  /** The continuation of `promptIds`. */
  greedy: { ids: number[]; logprobs: number[] };
}

interface FamilyValues {
  temperature: number;
  /** The reference gradient is that of the sum of coefficient x log-prob. */
  sequences: (Sequence & { coefficients: number[] })[];
  promptIds: number[];
  base: ForwardValues;
  adapted: ForwardValues;
}

/** What only the `llama` folder has. */
export interface TrainingValues {
  adamw: { settings: AdamWSettings; gradNorms: number[] };
  trl: {
    groups: {
      promptIds: number[];
      replies: { ids: number[]; reward: number }[];
    }[];
    cases: { settings: LossSettings; loss: number; gradient: string }[];
  };
}

interface FamilyReference extends FamilyValues {
  modelFolder: string;
  vocab: number;
  adapter: Adapter;
  /** [promptIds.length, vocab]. */
  logits(variant: "base" | "adapted"): Float32Array;
  /** The largest relative error of any one matrix, against those at `prefix`. */
  adapterError(layers: Float32Array[], prefix: string, path?: string): number;
}

export function readValues<Values>(file: string): Values {
  return JSON.parse(readFileSync(join(ORACLE_FOLDER, file), "utf8"));
}

export function readReference(family: string): FamilyReference {
  const folder = join(ORACLE_FOLDER, family);
  const modelFolder = join(MODELS_FOLDER, family);
  const architecture = readArchitecture(modelFolder);
  const adapter = readPeftAdapter(join(folder, "adapter"), architecture);
  const { matrices } = adapterLayout(architecture, adapter);

  function tensor(
    name: string,
    shape?: number[],
    path = join(folder, "reference.safetensors"),
  ): Float32Array {
    const file = openSafetensors(path);
    try {
      return toFloat32(file.read(name, shape));
    } finally {
      file.close();
    }
  }

  function adapterError(
    layers: Float32Array[],
    prefix: string,
    path?: string,
  ): number {
    if (layers.length !== architecture.layers) return Infinity;
    const errors = layers.flatMap((values, layer) =>
      matrices.map(({ projection, factor, shape, offset, size }) => {
        const module = projectionName(layer, projection);
        const name = `${prefix}/base_model.model.${module}.lora_${factor}.weight`;
        const actual = values.subarray(offset, offset + size);
        return relativeError(actual, tensor(name, shape, path));
      }),
    );
    return Math.max(...errors);
  }

  return {
    ...readValues<FamilyValues>(join(family, "reference.json")),
    modelFolder,
    vocab: architecture.vocab,
    adapter,
    logits: (variant) => tensor(`logits/${variant}`),
    adapterError,
  };
}

/** A prompt and its reply, with only the reply scored. */
export function replySequence(promptIds: number[], ids: number[]): Sequence {
  return {
    ids: [...promptIds, ...ids],
    mask: [...promptIds.map(() => 0), ...ids.map(() => 1)],
  };
}
