/**
 * A TensorFlow.js back end that computes nothing: each op adds StableHLO to the
 * graph. `tf.grads` works on it as on any other, so there is no autodiff here.
 */

import type * as Core from "@tensorflow/tfjs-core";
import type { Value } from "./graph.ts";
import { type Attributes, LOWERINGS, UNSUPPORTED } from "./lowerings.ts";
import * as hlo from "./stablehlo.ts";
import { dtypeOf, elementOf } from "./storage.ts";
import { type Tensor, tf } from "./tensorflow.ts";

const BACKEND = "stablehlo";
const values = new WeakMap<object, Value>();

export function tracedValue(tensor: Core.TensorInfo): Value {
  const value = values.get(tensor.dataId);
  if (!value) throw new Error("A program must take every tensor as an input.");
  return value;
}

function infoOf(value: Value, shape: number[]): Core.TensorInfo {
  const dataId = {};
  values.set(dataId, value);
  return { dataId, shape, dtype: dtypeOf(value.element) };
}

/** `shape` differs from the value's own for a packed matrix. */
export function tracedTensor(value: Value, shape = value.shape): Tensor {
  return tf.engine().makeTensorFromTensorInfo(infoOf(value, shape));
}

/** Has a backward pass keep this result, not the parts of it. Nothing outside a trace. */
export function markCostly(tensor: Tensor): Tensor {
  const source = values.get(tensor.dataId)?.source;
  if (source) source.costly = true;
  return tensor;
}

/** Runs `body` on the tracing back end. No tensor made there outlives it. */
export function trace<T>(body: () => T): T {
  if (!tf.findBackendFactory(BACKEND)) register();
  const previous = tf.getBackend();
  // Both back ends start synchronously, so the switch is immediate.
  void tf.setBackend(BACKEND);
  tf.engine().startScope();
  try {
    return body();
  } finally {
    tf.engine().endScope();
    void tf.setBackend(previous);
  }
}

function register(): void {
  class Backend extends tf.KernelBackend {
    override write(data: unknown, shape: number[], dtype: string): object {
      const numbers = data as Float32Array;
      const uniform = numbers.every((x) => Object.is(x, numbers[0]));
      const type = { element: elementOf(dtype), shape };
      const value = hlo.constant(uniform ? numbers.slice(0, 1) : numbers, type);
      return infoOf(value, shape).dataId;
    }
    override disposeData = (): boolean => true;
    override incRef(): void {}
    override numDataIds = (): number => 0;
    override floatPrecision = (): 32 => 32;
  }
  tf.registerBackend(BACKEND, () => new Backend(), 0);

  for (const [kernelName, lower] of Object.entries(LOWERINGS)) {
    const kernelFunc: Core.KernelFunc = ({ inputs, attrs = {} }) => {
      if (UNSUPPORTED[kernelName]?.(attrs)) {
        throw new Error(
          `Cannot trace ${kernelName} with ${JSON.stringify(attrs)}.`,
        );
      }
      const operands = Object.values(inputs).flatMap((x) =>
        x ? [tracedValue(x)] : [],
      );
      const result = lower(operands, attrs as unknown as Attributes);
      return Array.isArray(result)
        ? result.map((value) => infoOf(value, value.shape))
        : infoOf(result, result.shape);
    };
    tf.registerKernel({ kernelName, backendName: BACKEND, kernelFunc });
  }
}
