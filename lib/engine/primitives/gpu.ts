/**
 * The primitives for a GPU: plain StableHLO, with every product on bf16 operands
 * and attention in blocks. They exist only inside a trace.
 */

import { AMPLE_ROWS, DECODING_BUCKETS } from "../buckets.ts";
import type { Precision } from "../engine.ts";
import { convert } from "../xla/stablehlo.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { markCostly, tracedTensor, tracedValue } from "../xla/tracer.ts";
import { attendCacheInBlocks, attendTreeInBlocks } from "./block-attention.ts";
import { withGradient } from "./call.ts";
import { expandNf4, isNf4 } from "./nf4.ts";
import { portable } from "./portable.ts";
import type { Primitives } from "./primitives.ts";

/** A product with one such operand rounds the other too, so backward ones do as well. */
function toBf16(x: Tensor): Tensor {
  const rounded = tracedTensor(convert(tracedValue(x), "bf16"));
  return withGradient(rounded, [x], (dy) => [dy]);
}

export function gpu(precision: Precision): Primitives {
  const narrow = precision === "bf16" ? toBf16 : (x: Tensor): Tensor => x;
  const product = (x: Tensor, w: Tensor): Tensor =>
    tf.matMul(narrow(x), w, false, true);
  return {
    ...portable(precision),
    ampleRows: AMPLE_ROWS.gpu,
    buckets: DECODING_BUCKETS.gpu,
    matrix: narrow,

    linear(x, { weight, bias, lora, residual, forSwiglu }) {
      let y = product(x, isNf4(weight) ? expandNf4(weight, precision) : weight);
      if (lora) y = tf.add(y, product(product(x, lora.a), lora.b));
      if (bias) y = tf.add(y, bias);
      if (residual) y = tf.add(residual, y);
      return markCostly(forSwiglu ? narrow(y) : y);
    },

    attendTree: (heads, tree) => attendTreeInBlocks(heads, tree, narrow),
    attendCache: (heads, cache, paths) =>
      attendCacheInBlocks(heads, cache, paths, narrow),
  };
}
