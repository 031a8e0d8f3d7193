/** Weights in training, with their gradient, optimiser and reference, on the device. */

import { at } from "../arrays.ts";
import type { Adapter, AdapterShape } from "../model/adapter.ts";
import { deriveSeed } from "../random.ts";
import type {
  BackwardOptions,
  Checksums,
  OptimizerSettings,
  Precision,
  Sequence,
  TokenGradients,
  TokenScores,
  TrainingOptions,
} from "./engine.ts";
import { dispose, tidy } from "./executor.ts";
import type { Model } from "./model.ts";
import { Optimizer, type UpdateResult } from "./optimizers/optimizer.ts";
import { TrainedAdapter } from "./trained/adapter.ts";
import { AllWeights, readMasters } from "./trained/all-weights.ts";
import * as files from "./trained/files.ts";
import { Reference } from "./trained/reference.ts";
import { scoreInParts } from "./trained/scoring.ts";
import { SharedPolicy } from "./trained/shared-policy.ts";
import type { Trainable } from "./trained/trainable.ts";
import { scoreTree } from "./tree-pass.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

/**
 * Yields each micro-batch's scores, by the sequences' indices, and is resumed
 * with the loss's gradient for each of them.
 */
export type Backward = Generator<
  { index: number; scores: TokenScores }[],
  void,
  TokenGradients[]
>;

const read = (tensor: Tensor): Float32Array => tensor.dataSync<"float32">();

/** Each micro-batch of a call has dropout of its own. */
function forPart(options: BackwardOptions, part: number): BackwardOptions {
  const seed = options.dropoutSeed;
  if (seed === undefined) return options;
  return { ...options, dropoutSeed: deriveSeed(seed, "dropout", part) };
}

export class Training {
  readonly #model: Model;
  readonly #trainable: Trainable;
  /** The master weights, in float32. */
  readonly #values: Tensor[];
  readonly #reference: Reference | null;
  #optimizer: Optimizer;
  /** The weights in the decoder's form, made when first needed after an update. */
  #policy: SharedPolicy | undefined;

  constructor(
    model: Model,
    start: Adapter | { folder: string },
    { resume, reference = true }: TrainingOptions,
  ) {
    this.#model = model;
    if ("folder" in start) {
      this.#trainable = new AllWeights(model, start.folder);
      this.#values = readMasters(
        resume ?? start.folder,
        this.#trainable.parameters,
      );
    } else {
      const { layers, ...shape } = start;
      this.#trainable = new TrainedAdapter(model, shape);
      this.#values = layers.map((layer) => tf.tensor1d(layer));
    }
    const { parameters } = this.#trainable;
    const state = resume ? files.readOptimizer(resume, parameters) : undefined;
    this.#optimizer = new Optimizer(model, parameters, state);
    this.#reference = reference
      ? new Reference(
          this.#trainable,
          resume ? files.readReference(resume, parameters) : null,
        )
      : null;
  }

  /** It is freed at the next change, unless the caller holds it. */
  policy(): SharedPolicy {
    this.#policy ??= new SharedPolicy(this.#trainable.policy(this.#values));
    return this.#policy;
  }

  async score(
    which: "policy" | "reference",
    sequences: Sequence[],
    temperature: number,
    options: Pick<BackwardOptions, "dropoutSeed">,
  ): Promise<TokenScores[]> {
    const shared =
      which === "policy" ? this.policy() : this.#reference?.policy();
    if (!shared) throw new Error("This trainer keeps no reference.");
    const { policy } = shared.hold();
    const drops =
      which === "policy" &&
      this.#trainable.hasDropout &&
      options.dropoutSeed !== undefined;
    return scoreInParts(this.#model, sequences, (tree, part) => {
      if (!drops) return scoreTree(this.#model, policy, tree, temperature);
      const pass = this.#trainable.forward(
        policy,
        tree,
        temperature,
        forPart(options, part),
      );
      pass.dispose();
      return pass.scores;
    }).finally(() => shared.release());
  }

  *backward(
    sequences: Sequence[],
    temperature: number,
    options: BackwardOptions,
  ): Backward {
    let part = 0;
    for (const tree of this.#model.pack(sequences)) {
      const { policy } = this.policy();
      const pass = this.#trainable.forward(
        policy,
        tree,
        temperature,
        forPart(options, part++),
      );
      try {
        const gradients = yield tree.members.map(({ index }, i) => ({
          index,
          scores: at(pass.scores, i),
        }));
        pass.backward(
          gradients.map((one) => ("logprobs" in one ? one.logprobs : one)),
          gradients.map((one) =>
            "logprobs" in one ? one.entropies : undefined,
          ),
        );
      } finally {
        pass.dispose();
      }
    }
  }

  update(settings: OptimizerSettings, rateShare: number): UpdateResult {
    const trainable = this.#trainable;
    this.#policy?.release();
    this.#policy = undefined;
    const result = this.#optimizer.update(
      this.#values,
      (index) => trainable.gradient(index),
      settings,
      rateShare,
    );
    trainable.clearGradient();
    return result;
  }

  refreshReference(mix: number): void {
    this.#reference?.mixIn(this.#values, mix);
  }

  beginStage(): void {
    this.#optimizer.dispose();
    this.#optimizer = new Optimizer(this.#model, this.#trainable.parameters);
    this.refreshReference(1);
  }

  gradient(): Float32Array[] {
    return this.#values.map((_, i) =>
      tidy(() => read(this.#trainable.gradient(i))),
    );
  }

  /** Without its values, but with how many layers of them there are. */
  adapter(): AdapterShape & { layers: number } {
    if (this.#trainable instanceof TrainedAdapter) {
      return { ...this.#trainable.shape, layers: this.#values.length };
    }
    throw new Error("This trainer has all weights, not an adapter.");
  }

  values(index: number): Float32Array {
    return read(at(this.#values, index));
  }

  saveWeights(folder: string, precision: Precision): Promise<Checksums> {
    const { parameters } = this.#trainable;
    return files.saveWeights(folder, parameters, this.#values, precision);
  }

  async saveState(folder: string): Promise<Checksums> {
    const { parameters } = this.#trainable;
    const reference = this.#reference?.values;
    return {
      ...(await files.saveOptimizer(folder, parameters, this.#optimizer.state)),
      ...(reference &&
        (await files.saveReference(folder, parameters, reference))),
    };
  }

  dispose(): void {
    this.#policy?.release();
    this.#reference?.dispose();
    this.#optimizer.dispose();
    this.#trainable.dispose();
    dispose(this.#values);
  }
}
