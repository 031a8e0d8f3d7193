/** An NF4 matrix on the device, and its meaning in TensorFlow.js ops. */

import { BLOCK, GROUP, type Nf4 } from "../../model/nf4.ts";
import type { Precision } from "../engine.ts";
import { convert } from "../xla/stablehlo.ts";
import { uploadBytes } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { tracedTensor, tracedValue } from "../xla/tracer.ts";
import { column, rowsOf } from "./rows.ts";

/** Two tensors only, since a decoding step pays for each that it passes. */
export interface Nf4Matrix {
  shape: number[];
  /** Bytes, a row for each block. */
  blocks: Tensor;
  /** The 16 levels, the 256 steps, the offset, and then the groups' scales. */
  scales: Tensor;
}

export function isNf4(matrix: Tensor | Nf4Matrix): matrix is Nf4Matrix {
  return "blocks" in matrix;
}

export function uploadNf4(matrix: Nf4): Nf4Matrix {
  const { shape, blocks, levels, steps, offset, groups } = matrix;
  const width = BLOCK / 2 + 1;
  const scales = new Float32Array(
    levels.length + steps.length + 1 + groups.length,
  );
  scales.set([...levels, ...steps, offset]);
  scales.set(groups, scales.length - groups.length);
  return {
    shape,
    blocks: uploadBytes(blocks, [blocks.length / width, width]),
    scales: tf.tensor1d(scales),
  };
}

type Two = [Tensor, Tensor];

/** The matrix's values, which live only as long as one product. Only in a trace. */
export function expandNf4(
  { shape, blocks, scales }: Nf4Matrix,
  precision: Precision,
): Tensor {
  const count = rowsOf(blocks);
  const parts = tf.split(scales, [16, 256, 1, scales.size - 273]);
  const [levels, steps, offset, groups] = parts as [...Two, ...Two];
  const bytes = tf.cast(blocks, "float32");
  const [pairs, step] = tf.split(bytes, [BLOCK / 2, 1], 1) as Two;
  const pick = (table: Tensor, index: Tensor): Tensor =>
    tf.gather(table, tf.cast(index, "int32"));

  const repeats = tf.ones([1, groups.size === count ? 1 : GROUP]);
  const group = first(tf.mul(column(groups), repeats), [count, 1]);
  const scale = tf.add(tf.mul(pick(steps, step), group), offset);
  const even = tf.floor(tf.div(pairs, 16));
  const odd = tf.sub(pairs, tf.mul(even, 16));
  const codes = tf.reshape(tf.concat([column(even), column(odd)], 1), [
    -1,
    BLOCK,
  ]);
  const values = first(tf.mul(pick(levels, codes), scale), shape);
  return precision === "bf16"
    ? tracedTensor(convert(tracedValue(values), "bf16"))
    : values;
}

/** As many of the values as fill `shape`. */
function first(values: Tensor, shape: number[]): Tensor {
  const size = tf.util.sizeFromShape(shape);
  const flat = tf.reshape(values, [-1]);
  const [wanted] = tf.split(flat, [size, flat.size - size]) as Two;
  return tf.reshape(wanted, shape);
}
