/** Times the engine's matrix product alone. Runs in the engine's process. */

import { range } from "../arrays.ts";
import { tidy } from "./executor.ts";
import type { Primitives } from "./primitives/primitives.ts";
import { Compiler } from "./xla/compiler.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

/** Rows, inputs and outputs. */
const SHAPES = [
  [1024, 576, 1536],
  [2048, 1024, 3072],
  [1024, 2048, 6144],
] as const;
const REPEATS = 12;

/** The best rate over all shapes and repeats, in FLOP/s. */
export function timeProducts(ops: Primitives): number {
  const compiler = new Compiler();
  const prepare = compiler.program(ops.matrix);
  const multiply = compiler.program(
    ([x, weight, count]: [Tensor, Tensor, Tensor]) =>
      ops.linear(x, { weight }, count),
  );
  const rates = SHAPES.flatMap(([rows, inputs, outputs]) =>
    tidy(() => {
      const x = tf.randomUniform([rows, inputs], -1, 1);
      const weight = prepare(tf.randomUniform([outputs, inputs], -1, 1));
      const count = tf.scalar(rows, "int32");
      return range(REPEATS).map(() => {
        const start = performance.now();
        multiply([x, weight, count]).dispose();
        return (
          (2 * rows * inputs * outputs * 1000) / (performance.now() - start)
        );
      });
    }),
  );
  return Math.max(...rates);
}
