/** Every weight of the model in training, under its name in a checkpoint. */

import { at } from "../../arrays.ts";
import { weightList } from "../../model/architecture.ts";
import { openWeights } from "../../model/weights.ts";
import type { BackwardOptions } from "../engine.ts";
import { tidy } from "../executor.ts";
import type { Model, Policy } from "../model.ts";
import type { Parameter } from "../optimizers/rule.ts";
import type { PrefixTree } from "../prefix-tree.ts";
import { forwardTree } from "../tree-pass.ts";
import { WeightGradient } from "../weight-gradient.ts";
import { upload } from "../xla/storage.ts";
import type { Tensor } from "../xla/tensorflow.ts";
import type { Trainable, TrainingPass } from "./trainable.ts";

export class AllWeights implements Trainable {
  readonly parameters: Parameter[];
  readonly hasDropout = false;
  readonly #model: Model;
  readonly #baseFolder: string;
  readonly #sums: WeightGradient;

  constructor(model: Model, baseFolder: string) {
    this.#model = model;
    this.#baseFolder = baseFolder;
    this.parameters = weightList(model.options.architecture).map(
      ({ name, shape, kind }) => ({
        name,
        shape,
        matrices: kind === "layerMatrix" ? [shape as [number, number]] : [],
        decays: kind !== "vector",
      }),
    );
    this.#sums = new WeightGradient(model);
  }

  policy(values: Tensor[]): Policy {
    const places = new Map(this.parameters.map(({ name }, i) => [name, i]));
    return this.#model.policyFromMasters((name) =>
      at(values, places.get(name) ?? -1),
    );
  }

  /** From the file, since the engine's own copy may have been rounded. */
  baseValue(index: number): Tensor {
    return at(readMasters(this.#baseFolder, [at(this.parameters, index)]), 0);
  }

  forward(
    policy: Policy,
    tree: PrefixTree,
    temperature: number,
    { entropyGradient }: BackwardOptions,
  ): TrainingPass {
    const pass = forwardTree(this.#model, policy, tree, temperature, {
      into: this.#sums,
      entropyGradient,
    });
    return {
      ...pass,
      backward: (byLogprob, byEntropy) =>
        pass.backward(byLogprob, undefined, byEntropy),
    };
  }

  gradient(index: number): Tensor {
    return this.#sums.read(at(this.parameters, index).name);
  }

  clearGradient(): void {
    this.#sums.clear();
  }

  dispose(): void {
    this.#sums.dispose();
  }
}

export function readMasters(folder: string, parameters: Parameter[]): Tensor[] {
  const file = openWeights(folder);
  try {
    return tidy(() =>
      parameters.map(({ name, shape }) =>
        upload(file.read(name, shape), "f32"),
      ),
    );
  } finally {
    file.close();
  }
}
