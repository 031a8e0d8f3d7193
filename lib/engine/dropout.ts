/**
 * Seeded dropout with no mask to store. Each row and each column has a random odd
 * key, and a value is dropped if their product, wrapped to 32 bits, is among the
 * lowest. So the backward pass, and recomputation, find the same mask again.
 */

import {
  type Architecture,
  type Projection,
  projectionShape,
} from "../model/architecture.ts";
import { deriveSeed, randomStream } from "../random.ts";
import { column } from "./primitives/rows.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface Dropout {
  /** The share of values that are dropped. */
  rate: number;
  seed: number;
}

export interface DropoutKeys {
  rate: number;
  rows: Tensor;
  columns: Tensor;
}

/** As in PEFT, each adapted projection drops its input apart from the others. */
export type LayerDropout = Partial<Record<Projection, DropoutKeys>>;

/** Returns a function that draws the next layer's keys. */
export function dropoutKeys(
  architecture: Architecture,
  { rate, seed }: Dropout,
  rowCount: number,
): (targets: Projection[]) => LayerDropout {
  let drawn = 0;
  function keys(length: number): Tensor {
    // A stream of its own, so that the rows' padding changes no other key.
    const random = randomStream(deriveSeed(seed, drawn++));
    const values = new Int32Array(length);
    for (let i = 0; i < length; i++) values[i] = (random() * 2 ** 32) | 1;
    return tf.tensor1d(values, "int32");
  }
  return (targets) => {
    const rows = keys(rowCount);
    return Object.fromEntries(
      targets.map((projection) => {
        const columns = keys(projectionShape(architecture, projection)[1]);
        return [projection, { rate, rows, columns }];
      }),
    );
  };
}

export function drop(x: Tensor, { rate, rows, columns }: DropoutKeys): Tensor {
  const lowest = tf.scalar(Math.floor((rate - 0.5) * 2 ** 32), "int32");
  const kept = tf.lessEqual(lowest, tf.mul(column(rows), columns));
  return tf.mul(x, tf.div(tf.cast(kept, "float32"), 1 - rate));
}
