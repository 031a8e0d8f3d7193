/** AdamW with gradient clipping, as PyTorch defines them, on one layer's vector. */

import type { AdamWSettings } from "./engine.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface AdamWState {
  weights: Tensor;
  first: Tensor;
  second: Tensor;
}

/** What changes between updates comes as tensors, so one program serves them all. */
export interface AdamWStep {
  betas: [number, number];
  epsilon: number;
  clip: Tensor;
  decay: Tensor;
  stepSize: Tensor;
  secondCorrection: Tensor;
}

/** `update` counts from 1. */
export function adamWStep(
  settings: AdamWSettings,
  update: number,
  gradNorm: number,
): AdamWStep {
  const { learningRate, betas, epsilon, weightDecay, maxGradNorm } = settings;
  return {
    betas,
    epsilon,
    clip: tf.scalar(Math.min(1, (maxGradNorm ?? Infinity) / (gradNorm + 1e-6))),
    decay: tf.scalar(1 - learningRate * weightDecay),
    stepSize: tf.scalar(learningRate / (1 - betas[0] ** update)),
    secondCorrection: tf.scalar(Math.sqrt(1 - betas[1] ** update)),
  };
}

export function adamW(
  state: AdamWState,
  gradient: Tensor,
  step: AdamWStep,
): AdamWState {
  const blend = (old: Tensor, fresh: Tensor, beta: number): Tensor =>
    tf.add(tf.mul(old, beta), tf.mul(fresh, 1 - beta));
  const clipped = tf.mul(gradient, step.clip);
  const first = blend(state.first, clipped, step.betas[0]);
  const second = blend(state.second, tf.mul(clipped, clipped), step.betas[1]);
  const spread = tf.add(
    tf.div(tf.sqrt(second), step.secondCorrection),
    step.epsilon,
  );
  const change = tf.mul(tf.div(first, spread), step.stepSize);
  return {
    weights: tf.sub(tf.mul(state.weights, step.decay), change),
    first,
    second,
  };
}
