/** Work on each row of a matrix, in TensorFlow.js ops. */

import { at } from "../../arrays.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";

export const rowsOf = (x: { shape: number[] }): number => at(x.shape, 0);
export const widthOf = (x: Tensor): number => at(x.shape, 1);
export const column = (x: Tensor): Tensor => tf.reshape(x, [-1, 1]);
export const indices = (length: number): Tensor =>
  tf.range(0, length, 1, "int32");

/** Over the last axis. The maximum only steadies it, so it takes no gradient. */
export const logSoftmax = (logits: Tensor): Tensor =>
  tf.customGrad((x, save) => {
    const shifted = tf.sub(x as Tensor, tf.max(x as Tensor, -1, true));
    const value = tf.sub(shifted, tf.log(tf.sum(tf.exp(shifted), -1, true)));
    (save as (tensors: Tensor[]) => void)([value]);
    return {
      value,
      gradFunc: (dy: Tensor, saved: Tensor[]) =>
        tf.sub(dy, tf.mul(tf.exp(at(saved, 0)), tf.sum(dy, -1, true))),
    };
  })(logits);

export function pick(logprobs: Tensor, ids: Tensor): Tensor {
  const chosen = tf.equal(indices(widthOf(logprobs)), column(ids));
  return tf.sum(tf.mul(logprobs, tf.cast(chosen, "float32")), 1);
}
