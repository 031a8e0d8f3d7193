/**
 * An adapter's two forms on the device. The optimiser sees one float32 vector for
 * each layer; the decoder sees that vector's matrices, with the scale folded into B.
 */

import { at } from "../arrays.ts";
import { type AdapterShape, adapterLayout } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import type { LayerLora } from "./decoder.ts";
import { tensorsOf } from "./executor.ts";
import type { Primitives } from "./primitives/primitives.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export function loraMatrices(
  architecture: Architecture,
  ops: Primitives,
  shape: AdapterShape,
  vector: Tensor,
): LayerLora {
  const { matrices } = adapterLayout(architecture, shape);
  const parts = tf.split(
    vector,
    matrices.map(({ size }) => size),
  );
  const part = (i: number): Tensor =>
    tf.reshape(at(parts, i), at(matrices, i).shape);
  const pairs = shape.targets.map((projection, i) => [
    projection,
    {
      a: ops.matrix(part(2 * i)),
      b: ops.matrix(tf.mul(part(2 * i + 1), shape.alpha / shape.rank)),
    },
  ]);
  return Object.fromEntries(pairs);
}

/** The vector's gradient, from the gradients of its matrices. */
export function loraGradient(
  shape: AdapterShape,
  gradients: LayerLora,
): Tensor {
  const pairs = Object.values(gradients).map(({ a, b }) => [
    a,
    tf.mul(b, shape.alpha / shape.rank),
  ]);
  return tf.concat(tensorsOf(pairs).map((part) => tf.reshape(part, [-1])));
}
