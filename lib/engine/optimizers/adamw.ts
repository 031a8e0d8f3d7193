/** AdamW, as PyTorch defines it. */

import type { Executor } from "../executor.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import type { Rule, RuleState, Step, Updated } from "./rule.ts";
import type { MomentSettings } from "./settings.ts";

export type Moments = { firstMoments: Tensor; secondMoments: Tensor };

/** What changes between updates comes as tensors, so one program serves them all. */
export interface AdamWStep extends MomentSettings {
  clip: Tensor;
  decay: Tensor;
  stepSize: Tensor;
  secondCorrection: Tensor;
}

export interface AdamWInputs<State> {
  weights: Tensor;
  gradient: Tensor;
  state: State;
  step: AdamWStep;
}

export function adamWStep(
  { betas, epsilon }: MomentSettings,
  { update, learningRate, clip, decay }: Step,
): AdamWStep {
  return {
    betas,
    epsilon,
    clip: tf.scalar(clip),
    decay: tf.scalar(decay),
    stepSize: tf.scalar(learningRate / (1 - betas[0] ** update)),
    secondCorrection: tf.scalar(Math.sqrt(1 - betas[1] ** update)),
  };
}

export function blend(old: Tensor, fresh: Tensor, beta: number): Tensor {
  return tf.add(tf.mul(old, beta), tf.mul(fresh, 1 - beta));
}

export function adamW(inputs: AdamWInputs<Moments>): Updated<Moments> {
  const { weights, gradient, state, step } = inputs;
  const [beta1, beta2] = step.betas;
  const clipped = tf.mul(gradient, step.clip);
  const first = blend(state.firstMoments, clipped, beta1);
  const second = blend(state.secondMoments, tf.mul(clipped, clipped), beta2);
  const spread = tf.add(
    tf.div(tf.sqrt(second), step.secondCorrection),
    step.epsilon,
  );
  const change = tf.mul(tf.div(first, spread), step.stepSize);
  return {
    weights: tf.sub(tf.mul(weights, step.decay), change),
    state: { firstMoments: first, secondMoments: second },
  };
}

export function adamWRule(
  executor: Executor,
  update: typeof adamW = adamW,
): Rule<MomentSettings> {
  const program = executor.program(update);
  const start = (shape: number[]): RuleState => ({
    firstMoments: tf.fill(shape, 0),
    secondMoments: tf.fill(shape, 0),
  });
  return ({ shape }, { state = start(shape), ...tensors }, settings, step) =>
    program({
      ...tensors,
      state: state as Moments,
      step: adamWStep(settings, step),
    });
}
