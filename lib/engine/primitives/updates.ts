/** The optimiser's passes over the weights, as kernels. */

import { tf } from "../xla/tensorflow.ts";
import { floats, like, type NativeCall } from "./call.ts";
import type { Primitives } from "./primitives.ts";

export function nativeUpdates(
  call: NativeCall,
): Pick<Primitives, "sumOfSquares" | "adamW"> {
  return {
    sumOfSquares: (x) => call("sum_of_squares", [x], [floats([])])[0],

    adamW({ weights, gradient, state, step }) {
      const { clip, decay, stepSize, secondCorrection, betas, epsilon } = step;
      const settings = [...betas.flatMap((beta) => [beta, 1 - beta]), epsilon];
      const [updated, firstMoments, secondMoments] = call(
        "adamw",
        [
          ...[weights, gradient, state.firstMoments, state.secondMoments],
          ...[clip, decay, stepSize, secondCorrection, tf.tensor1d(settings)],
        ],
        [like(weights), like(weights), like(weights)],
      );
      return { weights: updated, state: { firstMoments, secondMoments } };
    },
  };
}
