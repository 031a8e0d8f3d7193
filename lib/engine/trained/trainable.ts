/** All that differs between training an adapter and training all weights. */

import type { BackwardOptions, TokenScores } from "../engine.ts";
import type { Policy } from "../model.ts";
import type { Parameter } from "../optimizers/rule.ts";
import type { PrefixTree } from "../prefix-tree.ts";
import type { Tensor } from "../xla/tensorflow.ts";

export interface TrainingPass {
  scores: TokenScores[];
  /** Adds to the gradient. Each list has an entry for each member of the tree. */
  backward(
    byLogprob: ArrayLike<number>[],
    byEntropy: (ArrayLike<number> | undefined)[],
  ): void;
  dispose(): void;
}

/** `values` are always float32, with a tensor for each parameter. */
export interface Trainable {
  readonly parameters: Parameter[];
  readonly hasDropout: boolean;
  /** The values in the decoder's form. */
  policy(values: Tensor[]): Policy;
  /** A parameter's value in the base model, given its value now. */
  baseValue(index: number, value: Tensor): Tensor;
  forward(
    policy: Policy,
    tree: PrefixTree,
    temperature: number,
    options: BackwardOptions,
  ): TrainingPass;
  /** A parameter's sum so far. Dispose of it before the next pass. */
  gradient(index: number): Tensor;
  clearGradient(): void;
  dispose(): void;
}
