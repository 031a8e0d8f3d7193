/** Calls to the C++ kernels in `native/kernels`. They exist only inside a trace. */

import type { CpuKernels } from "../engine.ts";
import { emitAll, type Value } from "../xla/graph.ts";
import { type CallOptions, customCall, term } from "../xla/stablehlo.ts";
import type { Type } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { tracedTensor, tracedValue } from "../xla/tracer.ts";

export type NativeKernels = Exclude<CpuKernels, "none">;

export type NativeCall = <const Results extends Type[]>(
  name: string,
  operands: Tensor[],
  results: Results,
  options?: CallOptions,
) => { -readonly [I in keyof Results]: Tensor };

export const floats = (shape: number[]): Type => ({ element: "f32", shape });
export const like = (x: Tensor): Type => floats(x.shape);
export const roundUp = (n: number, unit: number): number =>
  Math.ceil(n / unit) * unit;

export function nativeCall(kernels: NativeKernels): NativeCall {
  return ((name, operands, results, options = {}) => {
    const target = `cohort_${kernels}_${name}`;
    const values = operands.map(tracedValue);
    return emitAll(
      customCall(target, values, results.length, options),
      results,
    ).map((value) => tracedTensor(value));
  }) as NativeCall;
}

/** What a kernel adds to its last operand. `tf.add(total, this)` makes that the total. */
export function nativeTerm(
  kernels: NativeKernels,
  name: string,
  operands: Tensor[],
  type: Type,
): Tensor {
  const target = `cohort_${kernels}_${name}`;
  const values = operands.map(tracedValue);
  return tracedTensor(
    term(type, (total) =>
      customCall(target, [...values, total], 1, { inPlace: true }),
    ),
  );
}

/**
 * `y`, with `backward` giving the gradient of each of `inputs`. One that is not
 * asked for is left out of the program, so it costs nothing.
 */
export function withGradient(
  y: Tensor,
  inputs: Tensor[],
  backward: (dy: Tensor) => Tensor[],
): Tensor {
  return tf.customGrad(() => ({
    value: tracedTensor(tracedValue(y), y.shape),
    gradFunc: backward,
  }))(...inputs);
}

/** The same for several results, each of which must get a gradient. */
export function withJointGradient(
  ys: Tensor[],
  inputs: Tensor[],
  backward: (dys: Tensor[]) => Tensor[],
): Tensor[] {
  // TensorFlow.js gives an op one result. So each hangs from a stand-in, whose
  // gradient is taken last, and which no program computes.
  const dys: Value[] = [];
  const joint = withGradient(tf.scalar(0), inputs, () =>
    backward(dys.map((dy) => tracedTensor(dy))),
  );
  return ys.map((y, i) =>
    withGradient(y, [joint], (dy) => {
      dys[i] = tracedValue(dy);
      return [tf.scalar(0)];
    }),
  );
}
