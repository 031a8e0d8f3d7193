/** A whole set of weights on the device, moved there one tensor at a time. */

import { range } from "../arrays.ts";
import {
  type Architecture,
  EMBEDDING,
  FINAL_NORM,
  HEAD,
  layerNorms,
  PROJECTIONS,
  projectionName,
  type WeightEntry,
  weightList,
} from "../model/architecture.ts";
import { isStoredNf4, readNf4 } from "../model/bitsandbytes.ts";
import { toFloat32 } from "../model/floats.ts";
import { type Nf4, quantizeNf4 } from "../model/nf4.ts";
import type { Weights } from "../model/weights.ts";
import type { HeadWeights, LayerWeights } from "./decoder.ts";
import type { Quantize } from "./engine.ts";
import type { Matrix } from "./primitives/primitives.ts";
import type { Tensor } from "./xla/tensorflow.ts";

export interface BaseWeights<M = Matrix, Plain = Tensor> {
  embedding: Plain;
  layers: LayerWeights<M, Plain>[];
  head: HeadWeights<M, Plain>;
}

/**
 * Makes something for each weight, and arranges them as the decoder reads them.
 * `matrix` makes those that only products read.
 */
export function arrangeWeights<Plain, M = Plain>(
  architecture: Architecture,
  make: (entry: WeightEntry) => Plain,
  matrix: (entry: WeightEntry) => M | Plain = make,
): BaseWeights<M | Plain, Plain> {
  const made = new Map(
    weightList(architecture).map((entry) => [
      entry.name,
      entry.kind === "layerMatrix" || entry.name === HEAD
        ? matrix(entry)
        : make(entry),
    ]),
  );
  const layer = (index: number): unknown =>
    Object.fromEntries([
      ...PROJECTIONS.map((projection) => {
        const name = projectionName(index, projection);
        const weight = made.get(`${name}.weight`);
        return [projection, { weight, bias: made.get(`${name}.bias`) }];
      }),
      ...layerNorms(architecture, index).map(([role, { name }]) => [
        role,
        made.get(name),
      ]),
    ]);
  const embedding = made.get(EMBEDDING);
  return {
    embedding,
    layers: range(architecture.layers).map(layer),
    head: { norm: made.get(FINAL_NORM), weight: made.get(HEAD) ?? embedding },
  } as BaseWeights<M | Plain, Plain>;
}

/**
 * The matrix in NF4, if it is stored so or is to be made so. What a quantised
 * checkpoint has skipped stays as it is, as does any head that we quantise around.
 */
export function asNf4(
  file: Weights,
  { name, shape, kind }: WeightEntry,
  quantize: Quantize,
): Nf4 | null {
  if (isStoredNf4(file, name)) return readNf4(file, name, shape);
  return quantize && kind === "layerMatrix"
    ? quantizeNf4(toFloat32(file.read(name, shape)), shape)
    : null;
}
