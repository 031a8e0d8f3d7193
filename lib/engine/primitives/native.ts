/**
 * The primitives as calls to the C++ kernels in `native/kernels`, each with its
 * backward kernel as its gradient. They exist only inside a trace.
 */

import { at } from "../../arrays.ts";
import type { Kernels, Precision } from "../engine.ts";
import { type CallOptions, customCall } from "../xla/stablehlo.ts";
import type { Type } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { tracedTensor, tracedValue } from "../xla/tracer.ts";
import { nativeDraw } from "./draw.ts";
import { portable } from "./portable.ts";
import type { Heads, Primitives } from "./primitives.ts";

const floats = (shape: number[]): Type => ({ element: "f32", shape });
const like = (x: Tensor): Type => floats(x.shape);
const rowsOf = (x: Tensor): number => at(x.shape, 0);
const roundUp = (n: number, unit: number): number => Math.ceil(n / unit) * unit;

/** `y`, with `backward` giving the gradient of each of `inputs`. */
function withGradient(
  y: Tensor,
  inputs: Tensor[],
  backward: (dy: Tensor) => Tensor[],
): Tensor {
  return tf.customGrad(() => ({
    value: tracedTensor(tracedValue(y), y.shape),
    gradFunc: backward,
  }))(...inputs);
}

export function native(
  kernels: Exclude<Kernels, "none">,
  precision: Precision,
): Primitives {
  const cached = precision === "bf16" ? "bf16" : "f32";

  function call<const Results extends Type[]>(
    name: string,
    operands: Tensor[],
    results: Results,
    options: CallOptions = {},
  ): { -readonly [I in keyof Results]: Tensor } {
    const values = operands.map(tracedValue);
    return customCall(
      `cohort_${kernels}_${name}`,
      values,
      results,
      options,
    ).map((value) => tracedTensor(value)) as {
      -readonly [I in keyof Results]: Tensor;
    };
  }

  const attentionOperands = (
    { q, k, v, headDim }: Heads,
    positions: Tensor,
    count: Tensor,
  ): Tensor[] => [count, tf.scalar(headDim, "int32"), q, k, v, positions];

  const packedProducts: Pick<Primitives, "matrix" | "lookup" | "linear"> = {
    matrix(values) {
      const [outputs, inputs] = values.shape as [number, number];
      const shape = [Math.ceil(outputs / 16), roundUp(inputs, 16) / 2, 32];
      const [packed] = call("pack", [values], [{ element: "bf16", shape }]);
      return tracedTensor(tracedValue(packed), values.shape);
    },

    lookup(matrix, ids, count) {
      const rows = floats([ids.size, at(matrix.shape, 1)]);
      return call("lookup", [count, matrix, ids], [rows])[0];
    },

    linear(x, { weight, bias, lora, residual, forSwiglu }, count) {
      const start =
        residual && bias
          ? tf.add(residual, bias)
          : (residual ?? bias ?? tf.zeros([0]));
      const pair = lora ? [lora.a, lora.b] : [];
      const element = forSwiglu ? "bf16" : "f32";
      const results: Type[] = [{ element, shape: [rowsOf(x), rowsOf(weight)] }];
      if (lora) results.push(floats([rowsOf(x), rowsOf(lora.a)]));
      const [y, ...thin] = call(
        `linear_${element}`,
        [count, x, weight, start, ...pair],
        results,
        { costly: true },
      );
      const saved = lora ? [...pair, x, ...thin] : [];
      return withGradient(
        y as Tensor,
        [x, ...pair, ...(residual ? [residual] : [])],
        (dy) => [
          ...call(
            "linear_backward",
            [count, dy, weight, ...saved],
            [x, ...pair].map(like),
          ),
          ...(residual ? [dy] : []),
        ],
      );
    },
  };
  // The packed product is for bf16 weights. XLA's own serves float32.
  const { matrix, lookup, linear } =
    precision === "bf16" ? packedProducts : portable(precision);

  return {
    allNative: precision === "bf16",
    matrix,
    lookup,
    linear,

    norm(x, weight, epsilon, count) {
      const operands = [count, x, weight, tf.scalar(epsilon)];
      const [y] = call("norm", operands, [like(x)]);
      return withGradient(y, [x], (dy) =>
        call("norm_backward", [...operands, dy], [like(x)]),
      );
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

    swiglu(gate, up, count) {
      const { element } = tracedValue(gate);
      const [y] = call(`swiglu_${element}`, [count, gate, up], [like(up)]);
      return withGradient(y, [gate, up], (dy) =>
        call(
          `swiglu_backward_${element}`,
          [count, gate, up, dy],
          [like(gate), like(up)],
        ),
      );
    },

    attendTree(heads, { positions }, count) {
      const { q, k, v } = heads;
      const operands = attentionOperands(heads, positions, count);
      const [y] = call(`attend_tree_${cached}`, operands, [like(q)], {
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
        [like(heads.q), tracedValue(cache.value)],
        { inPlace: true },
      );
      cache.value = written;
      return y;
    },

    logprobs(logits, targets, temperature, count) {
      const operands = [count, targets, temperature];
      const [y, entropies] = call(
        "logprobs",
        [...operands, logits],
        [like(targets), like(targets)],
      );
      const logprobs = withGradient(y, [logits], (dy) =>
        call(
          "logprobs_backward",
          [...operands, y, dy, logits],
          [like(logits)],
          { inPlace: true },
        ),
      );
      return { logprobs, entropies };
    },

    draw: (logits, draws) => nativeDraw(call, logits, draws),
  };
}
