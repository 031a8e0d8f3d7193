/** The weights that a KL term measures against. They cost nothing while they are the base model's. */

import { at } from "../../arrays.ts";
import { dispose, tidy } from "../executor.ts";
import { BASE_POLICY } from "../model.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { SharedPolicy } from "./shared-policy.ts";
import type { Trainable } from "./trainable.ts";

export class Reference {
  /** In float32, so that a small mix is not rounded away. Null for the base model. */
  values: Tensor[] | null;
  readonly #trainable: Trainable;
  #policy: SharedPolicy | undefined;

  constructor(trainable: Trainable, values: Tensor[] | null) {
    this.#trainable = trainable;
    this.values = values;
  }

  policy(): SharedPolicy {
    this.#policy ??= new SharedPolicy(
      this.values ? this.#trainable.policy(this.values) : BASE_POLICY,
    );
    return this.#policy;
  }

  /** TRL's `sync_ref_model`, one tensor at a time. */
  mixIn(weights: Tensor[], mix: number): void {
    this.#dropPolicy();
    const { values } = this;
    this.values = weights.map((weight, index) => {
      const mixed = tidy(() => {
        if (mix === 1) return tf.clone(weight);
        const old = values
          ? at(values, index)
          : this.#trainable.baseValue(index, weight);
        return tf.add(tf.mul(old, 1 - mix), tf.mul(weight, mix));
      });
      values?.[index]?.dispose();
      return mixed;
    });
  }

  dispose(): void {
    this.#dropPolicy();
    dispose(this.values);
  }

  #dropPolicy(): void {
    this.#policy?.release();
    this.#policy = undefined;
  }
}
