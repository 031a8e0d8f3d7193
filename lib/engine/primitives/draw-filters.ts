/** The repetition penalty, top-k, top-p and min-p, in TensorFlow.js ops. */

import { range } from "../../arrays.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { column, indices, rowsOf, widthOf } from "./rows.ts";

/** One value for each draw. What no draw uses is left out, and costs nothing. */
export interface DrawFilters {
  topK?: Tensor;
  topP?: Tensor;
  minP?: Tensor;
  /** `seen` is [draws, any width] of ids, which may repeat. */
  repetition?: { penalties: Tensor; seen: Tensor };
}

/** This far under the likeliest token, a float32 probability is 0. */
const NO_WEIGHT = -87;
/** Narrows that range to about the rounding of a logit. */
const HALVINGS = 30;

const ones = (where: Tensor): Tensor => tf.cast(where, "float32");

export function penalised(logits: Tensor, { repetition }: DrawFilters): Tensor {
  if (!repetition) return logits;
  const starts = tf.mul(
    column(indices(rowsOf(logits))),
    tf.scalar(widthOf(logits), "int32"),
  );
  const places = tf.add(starts, repetition.seen);
  const all = tf.reshape(logits, [-1]);
  const seen = tf.gather(all, places);
  const penalty = column(repetition.penalties);
  const lowered = tf.where(
    tf.less(seen, 0),
    tf.mul(seen, penalty),
    tf.div(seen, penalty),
  );
  return tf.reshape(
    tf.tensorScatterUpdate(all, column(places), tf.reshape(lowered, [-1])),
    logits.shape,
  );
}

/** Zeroes the `weights` that are filtered out. `shifted` is 0 at the likeliest. */
export function filtered(
  weights: Tensor,
  shifted: Tensor,
  { topK, topP, minP }: DrawFilters,
): Tensor {
  let kept = weights;
  if (topK) {
    const off = tf.mul(ones(tf.equal(topK, 0)), widthOf(weights) + 1);
    const limit = column(tf.add(topK, off));
    kept = tf.mul(kept, topmost(shifted, tf.scalar(1), limit));
  }
  if (topP) {
    // Twice the whole, so that no rounding drops a token when it is off.
    const share = column(tf.add(topP, ones(tf.equal(topP, 1))));
    const limit = tf.mul(share, tf.sum(kept, 1, true));
    kept = tf.mul(kept, topmost(shifted, kept, limit));
  }
  if (minP) {
    kept = tf.mul(kept, ones(tf.lessEqual(tf.log(column(minP)), shifted)));
  }
  return kept;
}

/**
 * 1 for each token above which the `amounts` sum to less than `limit`. The border
 * is found by bisection, as sorting a vocabulary is slow on every device.
 */
function topmost(shifted: Tensor, amounts: Tensor, limit: Tensor): Tensor {
  const above = (border: Tensor): Tensor => ones(tf.less(border, shifted));
  let low = tf.fill(limit.shape, NO_WEIGHT);
  let high = tf.zerosLike(low);
  for (const _ of range(HALVINGS)) {
    const middle = tf.mul(tf.add(low, high), 0.5);
    const total = tf.sum(tf.mul(above(middle), amounts), 1, true);
    const under = tf.less(total, limit);
    [low, high] = [tf.where(under, low, middle), tf.where(under, middle, high)];
  }
  return above(low);
}
