/** Values as a tensor of a bucket's length, with zeros after them. */

import { type Tensor, type Tensor1D, tf } from "./xla/tensorflow.ts";

export function paddedIntegers(
  values: ArrayLike<number>,
  length: number,
): Tensor1D {
  const padded = new Int32Array(length);
  padded.set(values);
  return tf.tensor1d(padded, "int32");
}

export function paddedFloats(
  values: ArrayLike<number>,
  length: number,
): Tensor {
  const padded = new Float32Array(length);
  padded.set(values);
  return tf.tensor1d(padded);
}
