/** From logits to each reply's next token, in TensorFlow.js ops and as a kernel. */

import { NO_FILTERS } from "../requests.ts";
import type { Type } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { type DrawFilters, filtered, penalised } from "./draw-filters.ts";
import { column, indices, logSoftmax, pick, widthOf } from "./rows.ts";

export interface Draws extends DrawFilters {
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

/** The log-probs are after the temperature, and before filters and penalties. */
export function portableDraw(allLogits: Tensor, draws: Draws): Drawn {
  const { rows, uniforms, temperatures } = draws;
  const plain = tf.gather(allLogits, rows);
  const greedy = tf.cast(tf.equal(column(temperatures), 0), "float32");
  const divisor = tf.add(column(temperatures), greedy);
  const all = logSoftmax(tf.div(plain, divisor));
  const logits = penalised(plain, draws);
  const shifted = tf.div(tf.sub(logits, tf.max(logits, 1, true)), divisor);
  // Greedy decoding is a draw at 0 from the tokens that tie for the top.
  const top = tf.cast(tf.equal(shifted, 0), "float32");
  const sampled = tf.sub(1, greedy);
  const kept = filtered(tf.exp(shifted), shifted, draws);
  const weights = tf.add(tf.mul(top, greedy), tf.mul(kept, sampled));
  // A parallel sum can round upward at a token that has no weight.
  const possible = tf.cast(tf.less(0, weights), "float32");
  const totals = tf.mul(tf.cumsum(weights, 1), possible);
  const wanted = tf.mul(
    tf.mul(column(uniforms), sampled),
    tf.max(totals, 1, true),
  );
  const last = widthOf(logits) - 1;
  const toEnd = tf.sub(last, tf.cast(indices(last + 1), "float32"));
  const passes = tf.cast(tf.less(wanted, totals), "float32");
  const ids = tf.cast(tf.sub(last, tf.max(tf.mul(passes, toEnd), 1)), "int32");
  return { ids, logprobs: pick(all, ids) };
}

export function nativeDraw(
  call: (
    name: string,
    operands: Tensor[],
    results: [Type, Type],
  ) => [Tensor, Tensor],
  logits: Tensor,
  { count, rows, uniforms, temperatures, repetition, ...filters }: Draws,
): Drawn {
  const { shape } = rows;
  const settings = [
    filters.topK ?? tf.fill(shape, NO_FILTERS.topK),
    filters.topP ?? tf.fill(shape, NO_FILTERS.topP),
    filters.minP ?? tf.fill(shape, NO_FILTERS.minP),
    repetition?.penalties ?? tf.fill(shape, NO_FILTERS.repetitionPenalty),
    repetition?.seen ?? tf.zeros(shape, "int32"),
  ];
  const [ids, logprobs] = call(
    "draw",
    [count, logits, rows, uniforms, temperatures, ...settings],
    [
      { element: "i32", shape },
      { element: "f32", shape },
    ],
  );
  return { ids, logprobs };
}
