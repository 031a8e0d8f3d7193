/**
 * The model: a Llama-style decoder as pure functions of tensors. Sampling and
 * learning run this same layer, and differ only in what it attends to.
 */

import type { Architecture, Projection } from "../model/architecture.ts";
import type { Cell } from "./executor.ts";
import type {
  Angles,
  Draws,
  Linear,
  LinearOptions,
  LoraPair,
  Paths,
  Primitives,
  Tree,
} from "./primitives/primitives.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface LayerWeights extends Record<Projection, Linear> {
  attentionNorm: Tensor;
  mlpNorm: Tensor;
  qNorm?: Tensor;
  kNorm?: Tensor;
}

export type LayerLora = Partial<Record<Projection, LoraPair>>;

export interface HeadWeights {
  norm: Tensor;
  weight: Tensor;
}

/** What a layer reads besides its activations and adapter. */
export interface LayerContext {
  weights: LayerWeights;
  count: Tensor;
  angles: Angles;
  keys: { tree: Tree } | { cache: Cell; paths: Paths };
}

export interface LayerInputs {
  x: Tensor;
  lora: LayerLora;
}

export interface HeadInputs {
  x: Tensor;
  head: HeadWeights;
  count: Tensor;
}

export interface ScoreInputs extends HeadInputs {
  targets: Tensor;
  temperature: Tensor;
}

export interface Scores {
  logprobs: Tensor;
  entropies: Tensor;
  /** [rows, hidden]: the gradient of each row's log-prob by its own x. */
  slopes?: Tensor;
}

export class Decoder {
  readonly #architecture: Architecture;
  readonly #ops: Primitives;

  constructor(architecture: Architecture, ops: Primitives) {
    this.#architecture = architecture;
    this.#ops = ops;
  }

  layer({ x, lora }: LayerInputs, context: LayerContext): Tensor {
    const { weights, count, angles, keys } = context;
    const { headDim, normEpsilon } = this.#architecture;
    const ops = this.#ops;
    const project = (
      name: Projection,
      input: Tensor,
      options?: LinearOptions,
    ): Tensor =>
      ops.linear(
        input,
        { ...weights[name], lora: lora[name], ...options },
        count,
      );
    const norm = (input: Tensor, weight: Tensor | undefined): Tensor =>
      weight ? ops.norm(input, weight, normEpsilon, count) : input;

    const h = norm(x, weights.attentionNorm);
    const heads = {
      q: ops.rotate(norm(project("q", h), weights.qNorm), angles, count),
      k: ops.rotate(norm(project("k", h), weights.kNorm), angles, count),
      v: project("v", h),
      headDim,
    };
    const attended =
      "tree" in keys
        ? ops.attendTree(heads, keys.tree, count)
        : ops.attendCache(heads, keys.cache, keys.paths, count);
    const middle = project("o", attended, { residual: x });

    const m = norm(middle, weights.mlpNorm);
    const gate = project("gate", m, { forSwiglu: true });
    const up = project("up", m, { forSwiglu: true });
    return project("down", ops.swiglu(gate, up, count), { residual: middle });
  }

  draw(inputs: HeadInputs & { draws: Draws }): {
    ids: Tensor;
    logprobs: Tensor;
  } {
    return this.#ops.draw(this.#logits(inputs), inputs.draws);
  }

  score(inputs: ScoreInputs): Scores {
    const { targets, temperature, count } = inputs;
    return this.#ops.logprobs(
      this.#logits(inputs),
      targets,
      temperature,
      count,
    );
  }

  /**
   * A row's log-prob depends on that row alone, so its slope can be taken before
   * the loss is known, and the logits need never be kept or computed again.
   */
  scoreWithSlopes(inputs: ScoreInputs): Scores {
    let entropies: Tensor | undefined;
    const { value, grad } = tf.valueAndGrad((x) => {
      const scores = this.score({ ...inputs, x });
      entropies = tf.keep(scores.entropies);
      return scores.logprobs;
    })(inputs.x);
    const kept = entropies as Tensor;
    const scores = { logprobs: value, entropies: tf.clone(kept), slopes: grad };
    kept.dispose();
    return scores;
  }

  #logits({ x, head, count }: HeadInputs): Tensor {
    const normed = this.#ops.norm(
      x,
      head.norm,
      this.#architecture.normEpsilon,
      count,
    );
    return this.#ops.linear(normed, { weight: head.weight }, count);
  }
}
