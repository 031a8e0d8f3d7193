/** Programs have static shapes, so sizes are rounded up to a few buckets. */

import { type Tensor, tf } from "./xla/tensorflow.ts";

/** The least of smallest, smallest × growth, smallest × growth²... that holds `size`. */
export function bucket(size: number, smallest: number, growth = 2): number {
  let result = smallest;
  while (result < size) result *= growth;
  return result;
}

/** Like `bucket`, with one more size between each two: at most a third is padding. */
export function fineBucket(size: number, smallest: number): number {
  return Math.min(bucket(size, smallest), bucket(size, smallest * 1.5));
}

export function paddedIntegers(
  values: ArrayLike<number>,
  length: number,
): Tensor {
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
