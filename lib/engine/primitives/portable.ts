/**
 * The primitives in TensorFlow.js ops. Run eagerly they are the reference for the
 * kernels; traced, they are plain StableHLO for any device that XLA supports.
 */

import { at } from "../../arrays.ts";
import { AMPLE_ROWS, DECODING_BUCKETS } from "../buckets.ts";
import type { Precision } from "../engine.ts";
import { adamW } from "../optimizers/adamw.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { markCostly } from "../xla/tracer.ts";
import { portableDraw } from "./draw.ts";
import { expandNf4, isNf4, type Nf4Matrix } from "./nf4.ts";
import type { Primitives } from "./primitives.ts";
import { column, indices, logSoftmax, pick, rowsOf, widthOf } from "./rows.ts";

const product = (x: Tensor, w: Tensor): Tensor => tf.matMul(x, w, false, true);

function halves(x: Tensor, axis: number): [Tensor, Tensor] {
  return tf.split(x, 2, axis) as [Tensor, Tensor];
}

/** q is [..., queries, headDim], and k and v are [..., keys, headDim]. */
function attention(q: Tensor, k: Tensor, v: Tensor, visible: Tensor): Tensor {
  const scale = 1 / Math.sqrt(at(q.shape, q.rank - 1));
  const hidden = tf.mul(tf.cast(tf.logicalNot(visible), "float32"), -1e30);
  const scores = tf.add(tf.mul(product(q, k), scale), hidden);
  return tf.matMul(tf.exp(logSoftmax(scores)), v);
}

export function portable(
  precision: Precision,
  expand: (matrix: Nf4Matrix) => Tensor = (matrix) =>
    expandNf4(matrix, precision),
): Primitives {
  return {
    allNative: false,
    ampleRows: AMPLE_ROWS.cpu,
    buckets: DECODING_BUCKETS.plain,
    matrix: (values) => values,
    lookup: (matrix, ids) => tf.gather(matrix, ids),

    linear(x, { weight, bias, lora, residual }) {
      let y = product(x, isNf4(weight) ? expand(weight) : weight);
      if (lora) y = tf.add(y, product(product(x, lora.a), lora.b));
      if (bias) y = tf.add(y, bias);
      return markCostly(residual ? tf.add(residual, y) : y);
    },

    norm(x, weight, epsilon) {
      const parts = tf.reshape(x, [-1, weight.size]);
      const meanSquare = tf.div(
        tf.sum(tf.mul(parts, parts), 1, true),
        weight.size,
      );
      const unit = tf.mul(parts, tf.rsqrt(tf.add(meanSquare, epsilon)));
      return tf.reshape(tf.mul(unit, weight), x.shape);
    },

    rotate(x, angles) {
      const [rows, half] = [rowsOf(x), widthOf(angles.cos)];
      const cos = tf.reshape(angles.cos, [rows, 1, half]);
      const sin = tf.reshape(angles.sin, [rows, 1, half]);
      const [a, b] = halves(tf.reshape(x, [rows, -1, 2 * half]), 2);
      const turned = [
        tf.sub(tf.mul(a, cos), tf.mul(b, sin)),
        tf.add(tf.mul(b, cos), tf.mul(a, sin)),
      ];
      return tf.reshape(tf.concat(turned, 2), x.shape);
    },

    swiglu: (gate, up) => tf.mul(tf.mul(gate, tf.sigmoid(gate)), up),

    attendTree({ q, k, v, headDim }, { ends }) {
      const [rows, kvHeads] = [rowsOf(q), widthOf(k) / headDim];
      const group = widthOf(q) / widthOf(k);
      // [KV heads, rows × the heads that share one, headDim]
      const byHead = (x: Tensor): Tensor =>
        tf.reshape(
          tf.transpose(tf.reshape(x, [rows, kvHeads, -1]), [1, 0, 2]),
          [kvHeads, -1, headDim],
        );
      const sameRow = tf.zeros([1, group], "int32");
      const queries = column(tf.add(column(indices(rows)), sameRow));
      const visible = tf.logicalAnd(
        tf.lessEqual(indices(rows), queries),
        tf.less(queries, ends),
      );
      const mixed = attention(byHead(q), byHead(k), byHead(v), visible);
      return tf.reshape(
        tf.transpose(tf.reshape(mixed, [kvHeads, rows, -1]), [1, 0, 2]),
        q.shape,
      );
    },

    cacheType: (slots, kvHeads, headDim) => ({
      element: precision === "bf16" ? "bf16" : "f32",
      shape: [slots, 2 * kvHeads * headDim],
    }),

    attendCache({ q, k, v, headDim }, cache, { positions, table, slots }) {
      const [rows, longest] = [rowsOf(table), widthOf(table)];
      const kvHeads = widthOf(k) / headDim;
      cache.value = tf.tensorScatterUpdate(
        cache.value,
        column(slots),
        tf.concat([k, v], 1),
      );
      const context = tf.reshape(tf.gather(cache.value, table), [
        rows,
        longest,
        -1,
        headDim,
      ]);
      const [keys, values] = halves(tf.transpose(context, [0, 2, 1, 3]), 1);
      const visible = tf.lessEqual(
        indices(longest),
        tf.reshape(positions, [rows, 1, 1, 1]),
      );
      const queries = tf.reshape(q, [rows, kvHeads, -1, headDim]);
      return tf.reshape(attention(queries, keys, values, visible), q.shape);
    },

    logprobs(logits, targets, temperature) {
      const all = logSoftmax(tf.div(logits, temperature));
      const entropies = tf.neg(tf.sum(tf.mul(tf.exp(all), all), 1));
      return { logprobs: pick(all, targets), entropies };
    },

    draw: portableDraw,
    sumOfSquares: (x) => tf.sum(tf.mul(x, x)),
    adamW,
  };
}
