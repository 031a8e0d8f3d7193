/** An adapter being trained: its weights, gradient and optimiser state, on the device. */

import { at, sum } from "../arrays.ts";
import type { Adapter, AdapterShape } from "../model/adapter.ts";
import { type AdamWState, adamWStep } from "./adamw.ts";
import type {
  AdamWSettings,
  OptimizerState,
  Sequence,
  TokenScores,
} from "./engine.ts";
import { dispose, tidy } from "./executor.ts";
import type { Model, Policy } from "./model.ts";
import { packSequences } from "./prefix-tree.ts";
import { forwardTree } from "./tree-pass.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

/**
 * Yields each micro-batch's scores, by the sequences' indices, and is resumed
 * with the loss's gradient for each of them.
 */
export type Backward = Generator<
  { index: number; scores: TokenScores }[],
  void,
  ArrayLike<number>[]
>;

const read = (vector: Tensor): Float32Array => vector.dataSync<"float32">();

export class Training {
  readonly #model: Model;
  readonly #shape: AdapterShape;
  #layers: AdamWState[];
  #gradients: Tensor[];
  #updates: number;
  /** The weights in the decoder's form, made when first needed after an update. */
  #policy: Policy | undefined;

  constructor(
    model: Model,
    { layers, ...shape }: Adapter,
    optimizer?: OptimizerState,
  ) {
    this.#model = model;
    this.#shape = shape;
    this.#updates = optimizer?.updates ?? 0;
    this.#layers = layers.map((weights, layer) => {
      const moment = (all?: Float32Array[]): Tensor =>
        all ? tf.tensor1d(at(all, layer)) : tf.fill([weights.length], 0);
      return {
        weights: tf.tensor1d(weights),
        first: moment(optimizer?.firstMoments),
        second: moment(optimizer?.secondMoments),
      };
    });
    this.#gradients = this.#zeros();
  }

  *backward(sequences: Sequence[], temperature: number): Backward {
    const model = this.#model;
    for (const tree of packSequences(
      sequences,
      model.options.plan.microBatchTokens,
    )) {
      this.#policy ??= model.policy(
        this.#shape,
        this.#layers.map(({ weights }) => weights),
      );
      const pass = forwardTree(model, this.#policy, tree, temperature);
      try {
        const gradients = yield tree.members.map(({ index }, i) => ({
          index,
          scores: at(pass.scores, i),
        }));
        pass.backward(gradients, (layer, matrices) => {
          const total = at(this.#gradients, layer);
          this.#gradients[layer] = tf.keep(
            model.run.addGradient({ shape: this.#shape, total, matrices }),
          );
          total.dispose();
        });
      } finally {
        pass.dispose();
      }
    }
  }

  update(settings: AdamWSettings): { gradNorm: number; applied: boolean } {
    const { run } = this.#model;
    const squares = tidy(() =>
      this.#gradients.map((gradient) =>
        at(run.sumOfSquares(gradient).dataSync(), 0),
      ),
    );
    const gradNorm = Math.sqrt(sum(squares));
    const applied = Number.isFinite(gradNorm);
    if (applied) {
      this.#layers = tidy(() => {
        const step = adamWStep(settings, ++this.#updates, gradNorm);
        return this.#layers.map((state, layer) => {
          const next = run.adamW({
            state,
            gradient: at(this.#gradients, layer),
            step,
          });
          dispose(state);
          return next;
        });
      });
      dispose(this.#policy);
      this.#policy = undefined;
    }
    dispose(this.#gradients);
    this.#gradients = this.#zeros();
    return { gradNorm, applied };
  }

  gradient(): Float32Array[] {
    return this.#gradients.map(read);
  }

  adapter(): Adapter {
    return {
      ...this.#shape,
      layers: this.#layers.map(({ weights }) => read(weights)),
    };
  }

  optimizerState(): OptimizerState {
    return {
      updates: this.#updates,
      firstMoments: this.#layers.map(({ first }) => read(first)),
      secondMoments: this.#layers.map(({ second }) => read(second)),
    };
  }

  dispose(): void {
    dispose([this.#layers, this.#gradients, this.#policy]);
  }

  #zeros(): Tensor[] {
    return this.#layers.map(({ weights }) => tf.fill(weights.shape, 0));
  }
}
