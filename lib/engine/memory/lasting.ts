/** The memory that a run holds from its start to its end, in bytes. */

import { sum } from "../../arrays.ts";
import {
  type Architecture,
  type WeightEntry,
  weightList,
} from "../../model/architecture.ts";
import { nf4Bytes } from "../../model/nf4.ts";
import type { OptimizerType, TrainingLoad, Workload } from "./workload.ts";

export interface Lasting {
  /** The checkpoint's own. */
  weights: number;
  /** What is trained: its float32 values, its gradient and its working copies. */
  trained: number;
  optimizer: number;
  reference: number;
}

type Sized = { name: string; kind: WeightEntry["kind"]; size: number };

/** For each weight. Muon leaves what is not a layer's matrix to AdamW. */
const STATE_BYTES: Record<OptimizerType, (weight: Sized) => number> = {
  adamw: () => 8,
  adamw8bit: () => 2 + 8 / 256,
  muon: ({ kind }) => (kind === "layerMatrix" ? 4 : 8),
};

export function valueBytes({ precision }: Workload): number {
  return precision === "bf16" ? 2 : 4;
}

function sizedWeights(architecture: Architecture): Sized[] {
  return weightList(architecture).map(({ name, kind, shape }) => ({
    name,
    kind,
    size: shape.reduce((a, b) => a * b),
  }));
}

export function trainedTensors(
  architecture: Architecture,
  { adapterSize }: TrainingLoad,
): Sized[] {
  if (adapterSize === null) return sizedWeights(architecture);
  const layer = { name: "", kind: "layerMatrix", size: adapterSize } as const;
  return Array(architecture.layers).fill(layer);
}

export function lastingMemory(
  architecture: Architecture,
  workload: Workload,
): Lasting {
  const { nf4, training } = workload;
  const narrow = valueBytes(workload);
  const weights = sum(
    sizedWeights(architecture).map(({ name, size }) =>
      nf4.has(name) ? nf4Bytes(size) : narrow * size,
    ),
  );
  if (!training) return { weights, trained: 0, optimizer: 0, reference: 0 };

  const { adapterSize, optimizers, reference, versions } = training;
  const tensors = trainedTensors(architecture, training);
  const count = sum(tensors.map(({ size }) => size));
  const stateOf = (type: OptimizerType): number =>
    sum(tensors.map((tensor) => tensor.size * STATE_BYTES[type](tensor)));
  // In float32, the newest working copy of all weights is the values themselves.
  const shares = adapterSize === null && narrow === 4;
  const copy = shares ? 0 : narrow;
  // An adapter also passes through the parent, on its way to workers and files.
  const inTransit = adapterSize === null ? 0 : 16;
  return {
    weights: adapterSize === null && reference === "none" ? 0 : weights,
    trained: count * (4 + 4 + copy + narrow * (versions - 1) + inTransit),
    optimizer: Math.max(...optimizers.map(stateOf)),
    reference: reference === "own" ? count * (4 + copy) : 0,
  };
}
