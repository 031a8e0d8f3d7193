/** The primitives that read matrices, as kernels on packed bf16 or on NF4. */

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
  withGradient,
} from "./call.ts";
import { isNf4 } from "./nf4.ts";
import type { Primitives } from "./primitives.ts";
import { rowsOf, widthOf } from "./rows.ts";

export function nativeProducts(
  kernels: NativeKernels,
): Pick<Primitives, "matrix" | "lookup" | "linear"> {
  const call = nativeCall(kernels);
  return {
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

    linear(x, { weight, bias, lora, residual, forSwiglu }, count) {
      const start =
        residual && bias
          ? tf.add(residual, bias)
          : (residual ?? bias ?? tf.zeros([0]));
      const matrix = isNf4(weight) ? [weight.blocks, weight.scales] : [weight];
      const pair = lora ? [lora.a, lora.b] : [];
      const element = forSwiglu ? "bf16" : "f32";
      const results: Type[] = [{ element, shape: [rowsOf(x), rowsOf(weight)] }];
      if (lora) results.push(floats([rowsOf(x), rowsOf(lora.a)]));
      const [y, ...thin] = call(
        `linear_${element}`,
        [count, x, ...matrix, start, ...pair],
        results,
        { costly: true },
      );

      const others: [Tensor, (dy: Tensor) => Tensor][] = [];
      if (residual) others.push([residual, (dy) => dy]);
      if (bias) others.push([bias, (dy) => tf.sum(dy, 0)]);
      if (!isNf4(weight)) {
        const name = "add_weight_gradient";
        others.push([
          weight,
          (dy) => nativeTerm(kernels, name, [count, dy, x], like(weight)),
        ]);
      }
      const saved = lora ? [...pair, x, ...thin] : [];
      return withGradient(
        y as Tensor,
        [x, ...pair, ...others.map(([input]) => input)],
        (dy) => [
          ...call(
            "linear_backward",
            [count, dy, ...matrix, ...saved],
            [x, ...pair].map(like),
          ),
          ...others.map(([, gradient]) => gradient(dy)),
        ],
      );
    },
  };
}
