/** The primitives that read matrices, as kernels on packed bf16 or on NF4. */

import { at } from "../../arrays.ts";
import type { Type } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { tracedTensor, tracedValue } from "../xla/tracer.ts";
import {
  floats,
  like,
  type NativeKernels,
  nativeCall,
  nativeTerm,
  roundUp,
  withJointGradient,
} from "./call.ts";
import { isNf4 } from "./nf4.ts";
import type { LinearMap, Matrix, Primitives } from "./primitives.ts";
import { rowsOf, widthOf } from "./rows.ts";

type Gradient = [input: Tensor, gradient: (dy: Tensor) => Tensor];

const partsOf = (weight: Matrix): Tensor[] =>
  isNf4(weight) ? [weight.blocks, weight.scales] : [weight];

export function nativeProducts(
  kernels: NativeKernels,
): Pick<Primitives, "matrix" | "lookup" | "linear" | "linears"> {
  const call = nativeCall(kernels);

  /** For each map, its result and its adapter's thin one. */
  function forward(x: Tensor, maps: LinearMap[], count: Tensor): Tensor[] {
    const none = tf.zeros([0]);
    const operands = maps.flatMap(({ weight, bias, lora, residual }) => [
      ...partsOf(weight),
      residual && bias ? tf.add(residual, bias) : (residual ?? bias ?? none),
      lora?.a ?? none,
      lora?.b ?? none,
    ]);
    const results = maps.flatMap(({ weight, lora, forSwiglu }): Type[] => [
      {
        element: forSwiglu ? "bf16" : "f32",
        shape: [rowsOf(x), rowsOf(weight)],
      },
      floats([rowsOf(x), lora ? rowsOf(lora.a) : 0]),
    ]);
    return call("linear", [count, x, ...operands], results, { costly: true });
  }

  /** Those that `linear_backward` does not give. */
  function otherGradients(
    x: Tensor,
    map: LinearMap,
    count: Tensor,
  ): Gradient[] {
    const { weight, bias, residual } = map;
    const gradients: Gradient[] = [];
    if (residual) gradients.push([residual, (dy) => tf.cast(dy, "float32")]);
    if (bias) gradients.push([bias, (dy) => tf.sum(dy, 0)]);
    if (!isNf4(weight)) {
      const name = "add_weight_gradient";
      gradients.push([
        weight,
        (dy) => nativeTerm(kernels, name, [count, dy, x], like(weight)),
      ]);
    }
    return gradients;
  }

  function linears(x: Tensor, maps: LinearMap[], count: Tensor): Tensor[] {
    const results = forward(x, maps, count);
    const ys = maps.map((_, i) => at(results, 2 * i));
    const primals = [
      x,
      ...maps.flatMap(({ lora }) => (lora ? [lora.a, lora.b] : [])),
    ];
    const others = maps.map((map) => otherGradients(x, map, count));
    const inputs = [...primals, ...others.flat().map(([input]) => input)];
    return withJointGradient(ys, inputs, (dys) => {
      const operands = maps.flatMap(({ weight, lora }, i) => [
        at(dys, i),
        ...partsOf(weight),
        tf.scalar(lora ? 1 : 0, "int32"),
        ...(lora ? [lora.a, lora.b, at(results, 2 * i + 1)] : []),
      ]);
      return [
        ...call("linear_backward", [count, x, ...operands], primals.map(like)),
        ...others.flatMap((own, i) =>
          own.map(([, gradient]) => gradient(at(dys, i))),
        ),
      ];
    });
  }

  return {
    linears,
    linear: (x, map, count) => at(linears(x, [map], count), 0),

    matrix(values) {
      const [outputs, inputs] = values.shape as [number, number];
      const shape = [Math.ceil(outputs / 16), roundUp(inputs, 16) / 2, 32];
      const [packed] = call("pack", [values], [{ element: "bf16", shape }]);
      return tracedTensor(tracedValue(packed), values.shape);
    },

    lookup(matrix, ids, count) {
      const rows = floats([ids.size, widthOf(matrix)]);
      return call("lookup", [count, matrix, ids], [rows])[0];
    },
  };
}
