/** From logits to each reply's next token, in TensorFlow.js ops and as a kernel. */

import type { Type } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { column, logSoftmax, pick, widthOf } from "./rows.ts";

export interface Draws {
  /** Draws from here on are padding. */
  count: Tensor;
  /** The row of logits that each draw is from. */
  rows: Tensor;
  /** In [0, 1). */
  uniforms: Tensor;
  /** 0 takes the likeliest token. */
  temperatures: Tensor;
}

interface Drawn {
  ids: Tensor;
  logprobs: Tensor;
}

export function portableDraw(
  allLogits: Tensor,
  { rows, uniforms, temperatures }: Draws,
): Drawn {
  const logits = tf.gather(allLogits, rows);
  const greedy = tf.cast(tf.equal(column(temperatures), 0), "float32");
  const all = logSoftmax(tf.div(logits, tf.add(column(temperatures), greedy)));
  // Greedy decoding is a draw at 0 from the tokens that tie for the top.
  const top = tf.cast(tf.equal(logits, tf.max(logits, 1, true)), "float32");
  const sampled = tf.sub(1, greedy);
  const weights = tf.add(tf.mul(top, greedy), tf.mul(tf.exp(all), sampled));
  const totals = tf.cumsum(weights, 1);
  const wanted = tf.mul(
    tf.mul(column(uniforms), sampled),
    tf.max(totals, 1, true),
  );
  const passed = tf.sum(tf.cast(tf.lessEqual(totals, wanted), "float32"), 1);
  const ids = tf.cast(tf.minimum(passed, widthOf(logits) - 1), "int32");
  return { ids, logprobs: pick(all, ids) };
}

export function nativeDraw(
  call: (
    name: string,
    operands: Tensor[],
    results: [Type, Type],
  ) => [Tensor, Tensor],
  logits: Tensor,
  { count, rows, uniforms, temperatures }: Draws,
): Drawn {
  const { shape } = rows;
  const [ids, logprobs] = call(
    "draw",
    [count, logits, rows, uniforms, temperatures],
    [
      { element: "i32", shape },
      { element: "f32", shape },
    ],
  );
  return { ids, logprobs };
}
