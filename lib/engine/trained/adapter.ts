/** A LoRA adapter in training: one vector for each layer, on frozen weights. */

import { at, range } from "../../arrays.ts";
import {
  type AdapterMatrix,
  type AdapterShape,
  adapterLayout,
} from "../../model/adapter.ts";
import type { LayerLora } from "../decoder.ts";
import type { BackwardOptions } from "../engine.ts";
import { dispose } from "../executor.ts";
import { loraGradient } from "../lora.ts";
import type { Model, Policy } from "../model.ts";
import type { Parameter } from "../optimizers/rule.ts";
import type { PrefixTree } from "../prefix-tree.ts";
import { forwardTree } from "../tree-pass.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { perModel } from "./programs.ts";
import type { Trainable, TrainingPass } from "./trainable.ts";

const addGradientOf = perModel(({ executor }) =>
  executor.program(
    (inputs: { shape: AdapterShape; total: Tensor; matrices: LayerLora }) =>
      tf.add(inputs.total, loraGradient(inputs.shape, inputs.matrices)),
  ),
);

export class TrainedAdapter implements Trainable {
  readonly shape: AdapterShape;
  readonly parameters: Parameter[];
  readonly hasDropout: boolean;
  readonly #model: Model;
  readonly #matrices: AdapterMatrix[];
  #gradients: Tensor[] = [];

  constructor(model: Model, shape: AdapterShape) {
    const { architecture } = model.options;
    const { matrices, size } = adapterLayout(architecture, shape);
    this.shape = shape;
    this.hasDropout = Boolean(shape.dropout);
    this.#model = model;
    this.#matrices = matrices;
    this.parameters = range(architecture.layers).map((layer) => ({
      name: String(layer),
      shape: [size],
      matrices: matrices.map((matrix) => matrix.shape),
      decays: true,
    }));
    this.clearGradient();
  }

  policy(values: Tensor[]): Policy {
    return this.#model.policy(this.shape, values);
  }

  /** Any A gives the base model if B is 0. With this one, mixing scales B A alone. */
  baseValue(_: number, value: Tensor): Tensor {
    const isA = new Uint8Array(value.size);
    for (const { factor, offset, size } of this.#matrices) {
      if (factor === "A") isA.fill(1, offset, offset + size);
    }
    return tf.where(tf.tensor1d(isA, "bool"), value, tf.zerosLike(value));
  }

  forward(
    policy: Policy,
    tree: PrefixTree,
    temperature: number,
    { dropoutSeed: seed, entropyGradient }: BackwardOptions,
  ): TrainingPass {
    const rate = this.shape.dropout;
    const dropout = rate && seed !== undefined ? { rate, seed } : undefined;
    const pass = forwardTree(this.#model, policy, tree, temperature, {
      dropout,
      entropyGradient,
    });
    const addGradient = addGradientOf(this.#model);
    const add = (layer: number, matrices: LayerLora): void => {
      const total = at(this.#gradients, layer);
      this.#gradients[layer] = tf.keep(
        addGradient({ shape: this.shape, total, matrices }),
      );
      total.dispose();
    };
    return {
      ...pass,
      backward: (byLogprob, byEntropy) =>
        pass.backward(byLogprob, add, byEntropy),
    };
  }

  gradient(index: number): Tensor {
    return tf.clone(at(this.#gradients, index));
  }

  clearGradient(): void {
    dispose(this.#gradients);
    this.#gradients = this.parameters.map(({ shape }) => tf.fill(shape, 0));
  }

  dispose(): void {
    dispose(this.#gradients);
  }
}
