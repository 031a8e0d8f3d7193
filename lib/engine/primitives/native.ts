/**
 * The primitives as calls to the C++ kernels in `native/kernels`, each with its
 * backward kernel as its gradient. They exist only inside a trace.
 */

import { AMPLE_ROWS, DECODING_BUCKETS } from "../buckets.ts";
import type { Precision } from "../engine.ts";
import type { Type } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { tracedValue } from "../xla/tracer.ts";
import {
  floats,
  like,
  type NativeKernels,
  nativeCall,
  roundUp,
  withGradient,
} from "./call.ts";
import { nativeDraw } from "./draw.ts";
import type { Nf4Matrix } from "./nf4.ts";
import { portable } from "./portable.ts";
import type { Heads, Primitives, Use } from "./primitives.ts";
import { nativeProducts } from "./products.ts";
import { nativeUpdates } from "./updates.ts";

export function native(
  kernels: NativeKernels,
  precision: Precision,
): Primitives {
  const cached = precision === "bf16" ? "bf16" : "f32";
  const call = nativeCall(kernels);

  const roundsInputs = kernels !== "avx2" && precision === "bf16";
  const stored = ({ shape }: Tensor, use: Use = {}): Type => ({
    element: roundsInputs && use.forLinear ? "bf16" : "f32",
    shape,
  });

  const attentionOperands = (
    { q, k, v, headDim }: Heads,
    positions: Tensor,
    count: Tensor,
  ): Tensor[] => [count, tf.scalar(headDim, "int32"), q, k, v, positions];

  const expand = ({ blocks, scales, shape }: Nf4Matrix): Tensor =>
    call("expand_nf4", [blocks, scales], [floats(shape)])[0];
  // The packed product is for bf16 weights. XLA's own serves float32.
  const { matrix, lookup, linear, linears }: ReturnType<typeof nativeProducts> =
    precision === "bf16"
      ? nativeProducts(kernels)
      : portable(precision, expand);

  return {
    allNative: precision === "bf16",
    ampleRows: AMPLE_ROWS.cpu,
    buckets: DECODING_BUCKETS[precision === "bf16" ? "native" : "plain"],
    matrix,
    lookup,
    linear,
    linears,

    norm(x, weight, epsilon, count, use) {
      const steadier = tf.scalar(epsilon);
      const operands = [count, x, weight, steadier];
      const [y] = call("norm", operands, [stored(x, use)]);
      return withGradient(y, [x, weight], (dy) => [
        ...call("norm_backward", [...operands, dy], [like(x)]),
        ...call(
          "norm_weight_gradient",
          [count, x, steadier, dy],
          [like(weight)],
        ),
      ]);
    },

    rotate(x, { cos, sin }, count) {
      const turn = (from: Tensor, direction: number): [Tensor] =>
        call(
          "rotate",
          [count, from, cos, sin, tf.scalar(direction)],
          [like(x)],
        );
      return withGradient(turn(x, 1)[0], [x], (dy) => turn(dy, -1));
    },

    swiglu(gate, up, count, use) {
      const [y] = call("swiglu", [count, gate, up], [stored(up, use)]);
      // Only a linear map gives bf16, and so only one takes its gradient.
      const slope = stored(up, {
        forLinear: tracedValue(up).element === "bf16",
      });
      return withGradient(y, [gate, up], (dy) =>
        call("swiglu_backward", [count, gate, up, dy], [slope, slope]),
      );
    },

    attendTree(heads, { positions }, count) {
      const { q, k, v } = heads;
      const operands = attentionOperands(heads, positions, count);
      const [y] = call(`attend_tree_${cached}`, operands, [stored(q, heads)], {
        costly: true,
      });
      return withGradient(y, [q, k, v], (dy) =>
        call(
          `attend_tree_backward_${cached}`,
          [...operands, dy],
          [q, k, v].map(like),
        ),
      );
    },

    cacheType: (slots, kvHeads, headDim) => ({
      element: cached,
      shape: [kvHeads, slots, 2 * roundUp(headDim, 32)],
    }),

    attendCache(heads, cache, { positions, table }, count) {
      const [y, written] = call(
        `attend_cache_${cached}`,
        [...attentionOperands(heads, positions, count), table, cache.value],
        [stored(heads.q, heads), tracedValue(cache.value)],
        { inPlace: true },
      );
      cache.value = written;
      return y;
    },

    logprobs(logits, targets, temperature, count) {
      const operands = [count, targets, temperature];
      const scores = call(
        "logprobs",
        [...operands, logits],
        [like(targets), like(targets)],
      );
      // As one value, so that one pass over the logits serves both gradients.
      const both = withGradient(tf.concat(scores), [logits], (dy) =>
        call(
          "logprobs_backward",
          [...operands, ...scores, ...tf.split(dy, 2), logits],
          [like(logits)],
          { inPlace: true },
        ),
      );
      const [logprobs, entropies] = tf.split(both, 2) as [Tensor, Tensor];
      return { logprobs, entropies };
    },

    draw: (logits, draws) => nativeDraw(call, logits, draws),
    ...nativeUpdates(call),
  };
}
