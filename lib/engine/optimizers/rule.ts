/** What an optimiser's rule for one tensor is given, and what it gives back. */

import type { Tensor } from "../xla/tensorflow.ts";

/** One float32 tensor of trained weights. */
export interface Parameter {
  name: string;
  shape: number[];
  /** The layer's matrices that it consists of, end to end. Or else none. */
  matrices: [rows: number, columns: number][];
  /** transformers spares biases and norms the weight decay. */
  decays: boolean;
}

/** The keys name the tensors in a checkpoint, so they must not change. */
export type RuleState = Record<string, Tensor>;

export interface Step {
  /** From 1. */
  update: number;
  learningRate: number;
  /** What the gradient is multiplied by. */
  clip: number;
  /** What the weights are multiplied by. */
  decay: number;
}

export interface Updated<State = RuleState> {
  weights: Tensor;
  state: State;
}

/** It makes new tensors, and leaves those that it is given to the caller. */
export type Rule<Settings, State = RuleState> = (
  parameter: Parameter,
  tensors: { weights: Tensor; gradient: Tensor; state: State | undefined },
  settings: Settings,
  step: Step,
) => Updated<State>;
