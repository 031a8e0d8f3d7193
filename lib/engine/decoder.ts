/**
 * The model: a Llama-style decoder as pure functions of tensors. Sampling and
 * learning run this same layer, and differ only in what it attends to.
 */

import type { Architecture, Projection } from "../model/architecture.ts";
import { drop, type LayerDropout } from "./dropout.ts";
import { addTo, type Cell, cellsOf } from "./executor.ts";
import type {
  Angles,
  Draws,
  Linear,
  LinearMap,
  LinearOptions,
  LoraPair,
  Matrix,
  Paths,
  Primitives,
  Tree,
  Use,
} from "./primitives/primitives.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface LayerWeights<M = Matrix, Vector = Tensor>
  extends Record<Projection, Linear<M, Vector>> {
  attentionNorm: Vector;
  mlpNorm: Vector;
  qNorm?: Vector;
  kNorm?: Vector;
}

export type LayerLora = Partial<Record<Projection, LoraPair>>;

export interface HeadWeights<M = Matrix, Vector = Tensor> {
  norm: Vector;
  weight: M;
}

/** What a layer reads besides its activations and adapter. */
export interface LayerContext {
  weights: LayerWeights;
  count: Tensor;
  angles: Angles;
  keys: { tree: Tree } | { cache: Cell; paths: Paths };
  dropout?: LayerDropout;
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

export interface HeadGradientInputs extends ScoreInputs {
  /** The loss's gradient by each row's scores. */
  upstream: { logprobs: Tensor; entropies: Tensor };
  /** The head's own gradient is added to these, if it is trained. */
  totals?: HeadWeights<Cell, Cell>;
}

const FOR_LINEAR: Use = { forLinear: true };

export class Decoder {
  readonly #architecture: Architecture;
  readonly #ops: Primitives;

  constructor(architecture: Architecture, ops: Primitives) {
    this.#architecture = architecture;
    this.#ops = ops;
  }

  layer({ x, lora }: LayerInputs, context: LayerContext): Tensor {
    const { weights, count, angles, keys, dropout } = context;
    const { headDim, normEpsilon } = this.#architecture;
    const ops = this.#ops;
    function mapOf(
      name: Projection,
      input: Tensor,
      options: LinearOptions,
    ): LinearMap {
      const [pair, keys] = [lora[name], dropout?.[name]];
      const map = { ...weights[name], ...options };
      if (!pair || !keys) return { ...map, lora: pair };
      // Only the adapter's input is dropped, so the two cannot share a product.
      const thin = ops.linear(drop(input, keys), { weight: pair.a }, count);
      const adapter = { weight: pair.b, residual: options.residual };
      return { ...map, residual: ops.linear(thin, adapter, count) };
    }
    function project<const Names extends Projection[]>(
      names: Names,
      input: Tensor,
      options: LinearOptions = {},
    ): { [I in keyof Names]: Tensor } {
      const maps = names.map((name) => mapOf(name, input, options));
      return (ops.linears?.(input, maps, count) ??
        maps.map((map) => ops.linear(input, map, count))) as {
        [I in keyof Names]: Tensor;
      };
    }
    const norm = (input: Tensor, weight?: Tensor, use?: Use): Tensor =>
      weight ? ops.norm(input, weight, normEpsilon, count, use) : input;

    const [q, k, v] = project(
      ["q", "k", "v"],
      norm(x, weights.attentionNorm, FOR_LINEAR),
    );
    const heads = {
      q: ops.rotate(norm(q, weights.qNorm), angles, count),
      k: ops.rotate(norm(k, weights.kNorm), angles, count),
      v,
      headDim,
      ...FOR_LINEAR,
    };
    const attended =
      "tree" in keys
        ? ops.attendTree(heads, keys.tree, count)
        : ops.attendCache(heads, keys.cache, keys.paths, count);
    const [middle] = project(["o"], attended, { residual: x });

    const m = norm(middle, weights.mlpNorm, FOR_LINEAR);
    const [gate, up] = project(["gate", "up"], m, { forSwiglu: true });
    const gated = ops.swiglu(gate, up, count, FOR_LINEAR);
    return project(["down"], gated, { residual: middle })[0];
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

  /**
   * The loss's gradient by x, for what slopes cannot give: the entropy's part, and
   * the head's own gradient. It computes the logits again.
   */
  headGradient(inputs: HeadGradientInputs): Tensor {
    const { x, head, upstream, totals } = inputs;
    const trained = totals ? [head.norm, head.weight as Tensor] : [];
    const [dx, ...rest] = tf.grads(() => {
      const { logprobs, entropies } = this.score(inputs);
      return tf.add(
        tf.mul(logprobs, upstream.logprobs),
        tf.mul(entropies, upstream.entropies),
      );
    })([x, ...trained]);
    addTo(cellsOf(totals), rest);
    return dx as Tensor;
  }

  #logits({ x, head, count }: HeadInputs): Tensor {
    const normed = this.#ops.norm(
      x,
      head.norm,
      this.#architecture.normEpsilon,
      count,
      FOR_LINEAR,
    );
    return this.#ops.linear(normed, { weight: head.weight }, count);
  }
}
