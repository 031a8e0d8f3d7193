/**
 * A policy's weights with its adapter added in, W + (alpha / rank) B A, a few rows
 * at a time. Only the stored tensor that is being read is in memory.
 */

import { at, range } from "../arrays.ts";
import { asNf4 } from "../engine/base-weights.ts";
import type { Quantize } from "../engine/options.ts";
import { type Adapter, adapterLayout } from "../model/adapter.ts";
import {
  type Architecture,
  projectionName,
  type WeightEntry,
} from "../model/architecture.ts";
import { toFloat32 } from "../model/floats.ts";
import { dequantizeNf4 } from "../model/nf4.ts";
import { byteLength } from "../model/safetensors.ts";
import type { Weights } from "../model/weights.ts";

const BLOCK_VALUES = 2 ** 20;

/** Gives the values of a weight from `start` up to `end`. */
type Reader = (start: number, end: number) => Float32Array;

/** An adapter that was trained on 4-bit weights belongs on those, and no others. */
export function readerOf(
  file: Weights,
  entry: WeightEntry,
  quantize: Quantize,
): Reader {
  const nf4 = asNf4(file, entry, quantize);
  if (nf4) return (start, end) => dequantizeNf4(nf4, start, end);
  const { dtype, bytes } = file.read(entry.name, entry.shape);
  const width = byteLength(dtype, []);
  return (start, end) =>
    toFloat32({
      dtype,
      shape: [end - start],
      bytes: bytes.subarray(start * width, end * width),
    });
}

/** Whole heads, so that a block's rows can be reordered on their own. */
export function blocksOf(
  { shape }: WeightEntry,
  { headDim }: Architecture,
): [start: number, end: number][] {
  const columns = shape[1] ?? 1;
  const size = at(shape, 0) * columns;
  const head = headDim * columns;
  const step = head * Math.ceil(BLOCK_VALUES / head);
  return range(Math.ceil(size / step)).map((block) => [
    block * step,
    Math.min(size, (block + 1) * step),
  ]);
}

interface Update {
  a: Float32Array;
  b: Float32Array;
  rank: number;
  scale: number;
}

/** By the name of the weight that each is added to. */
export function updatesOf(
  adapter: Adapter,
  architecture: Architecture,
): Map<string, Update> {
  const { matrices } = adapterLayout(architecture, adapter);
  const { rank, alpha, targets } = adapter;
  const updates = adapter.layers.flatMap((values, layer) =>
    targets.map((target): [string, Update] => {
      const [a, b] = matrices
        .filter(({ projection }) => projection === target)
        .map(({ offset, size }) => values.subarray(offset, offset + size)) as [
        Float32Array,
        Float32Array,
      ];
      const name = `${projectionName(layer, target)}.weight`;
      return [name, { a, b, rank, scale: alpha / rank }];
    }),
  );
  return new Map(updates);
}

/** Sums in float64, so that each weight is rounded once. */
export function withUpdate(
  rows: Float32Array,
  start: number,
  { a, b, rank, scale }: Update,
): Float32Array {
  const columns = a.length / rank;
  const merged = new Float32Array(rows.length);
  const sums = new Float64Array(columns);
  for (let row = 0; row < rows.length; row += columns) {
    sums.set(rows.subarray(row, row + columns));
    const factors = ((start + row) / columns) * rank;
    for (let k = 0; k < rank; k++) {
      const factor = scale * (b[factors + k] as number);
      for (let i = 0, j = k * columns; i < columns; i++, j++) {
        sums[i] = (sums[i] as number) + factor * (a[j] as number);
      }
    }
    merged.set(sums, row);
  }
  return merged;
}
