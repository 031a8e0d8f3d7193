/**
 * Muon, as `torch.optim.Muon` defines it: momentum, made nearly orthogonal for each
 * matrix by Newton–Schulz steps. Its products are the decoder's own, so they are
 * in bf16, as PyTorch's are, unless the engine's precision is float32.
 */

import { at } from "../../arrays.ts";
import type { Executor } from "../executor.ts";
import type { Primitives } from "../primitives/primitives.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { blend } from "./adamw.ts";
import type { Parameter, Rule, Updated } from "./rule.ts";
import type { MuonSettings } from "./settings.ts";

const ITERATIONS = 5;
/** X ← aX + b(XXᵀ)X + c(XXᵀ)²X */
const [A, B, C] = [3.4445, -4.775, 2.0315];
const SMALLEST_NORM = 1e-7;

const SCALES = {
  adamw: (rows: number, columns: number): number =>
    0.2 * Math.sqrt(Math.max(rows, columns)),
  original: (rows: number, columns: number): number =>
    Math.sqrt(Math.max(1, rows / columns)),
};

interface MuonInputs
  extends Pick<MuonSettings, "momentum" | "nesterov" | "scale"> {
  matrices: Parameter["matrices"];
  weights: Tensor;
  gradient: Tensor;
  buffer: Tensor;
  step: Record<"clip" | "decay" | "learningRate", Tensor>;
}

export function muonRule(
  executor: Executor,
  ops: Primitives,
): Rule<MuonSettings> {
  const program = executor.program((inputs: MuonInputs) => muon(ops, inputs));
  return ({ shape, matrices }, { state, ...tensors }, settings, step) =>
    program({
      ...tensors,
      matrices,
      buffer: state?.momentum ?? tf.fill(shape, 0),
      momentum: settings.momentum,
      nesterov: settings.nesterov,
      scale: settings.scale,
      step: {
        clip: tf.scalar(step.clip),
        decay: tf.scalar(step.decay),
        learningRate: tf.scalar(step.learningRate),
      },
    });
}

function muon(ops: Primitives, inputs: MuonInputs): Updated {
  const { matrices, weights, momentum, step } = inputs;
  const gradient = tf.mul(inputs.gradient, step.clip);
  const buffer = blend(inputs.buffer, gradient, momentum);
  const ahead = inputs.nesterov
    ? blend(gradient, buffer, 1 - momentum)
    : buffer;
  const parts = tf.split(
    tf.reshape(ahead, [-1]),
    matrices.map(([rows, columns]) => rows * columns),
  );
  const directions = matrices.map((shape, i) => {
    const direction = orthogonalised(ops, tf.reshape(at(parts, i), shape));
    return tf.reshape(tf.mul(direction, SCALES[inputs.scale](...shape)), [-1]);
  });
  const change = tf.mul(
    tf.reshape(tf.concat(directions), weights.shape),
    step.learningRate,
  );
  return {
    weights: tf.sub(tf.mul(weights, step.decay), change),
    state: { momentum: buffer },
  };
}

/** It works on the short side, whose Gram matrix is the small one. */
function orthogonalised(ops: Primitives, matrix: Tensor): Tensor {
  /** x yᵀ */
  const product = (x: Tensor, y: Tensor): Tensor =>
    ops.linear(
      x,
      { weight: ops.matrix(y) },
      tf.scalar(at(x.shape, 0), "int32"),
    );
  const tall = at(matrix.shape, 0) > at(matrix.shape, 1);
  const norm = tf.sqrt(tf.sum(tf.mul(matrix, matrix)));
  let x: Tensor = tf.mul(
    tall ? tf.transpose(matrix) : matrix,
    tf.minimum(tf.div(1, norm), 1 / SMALLEST_NORM),
  );
  const rows = tf.range(0, at(x.shape, 0), 1, "int32");
  const identity = tf.cast(
    tf.equal(tf.reshape(rows, [-1, 1]), rows),
    "float32",
  );
  // With the square completed, no rounded operand has to cancel an unrounded one.
  const shift = tf.mul(identity, B / (2 * C));
  const rest = tf.mul(identity, A - (B * B) / (4 * C));
  for (let i = 0; i < ITERATIONS; i++) {
    const root = tf.add(product(x, x), shift);
    x = product(tf.add(tf.mul(product(root, root), C), rest), tf.transpose(x));
  }
  return tall ? tf.transpose(x) : x;
}
