/** What the rest of Cohort knows of weights that an engine is training. */

import type { Adapter } from "../model/adapter.ts";
import type { Sequence, TokenScores } from "./engine.ts";
import type { OptimizerSettings } from "./optimizers/settings.ts";
import type { Precision } from "./options.ts";

export const OPTIMIZER_FILE = "optimizer.safetensors";
export const REFERENCE_FILE = "reference.safetensors";

/** SHA-256 in hex, by file name. */
export type Checksums = Record<string, string>;

export interface TrainingOptions {
  /** A folder that `saveState` filled, and for all weights `saveWeights` too. */
  resume?: string;
  /** False if the reference will never be scored, so that none is ever kept. */
  reference?: boolean;
}

/** For each masked token: d loss / d log-prob, and perhaps d loss / d entropy. */
export type TokenGradients =
  | ArrayLike<number>
  | { logprobs: ArrayLike<number>; entropies?: ArrayLike<number> };

/** Gives the loss's gradient for sequence `index`. */
export type LossGradient = (
  scores: TokenScores,
  index: number,
) => TokenGradients;

export interface BackwardOptions {
  /** An adapter's dropout acts only with a seed. Give each call its own. */
  dropoutSeed?: number;
  /** The loss will give gradients by entropy. It only saves time to say so. */
  entropyGradient?: boolean;
}

/** No call may overlap one that changes the weights. */
export interface Trainer {
  /** Adds the sequences' gradient to the update's. Gives its micro-batches. */
  backward(
    sequences: Sequence[],
    temperature: number,
    lossGradient: LossGradient,
    options?: BackwardOptions,
  ): Promise<number>;
  /**
   * The reference is the base model until it is refreshed or a stage begins. With
   * a `backward` call's sequences and seed, the policy has that call's dropout.
   */
  score(
    which: "policy" | "reference",
    sequences: Sequence[],
    temperature: number,
    options?: Pick<BackwardOptions, "dropoutSeed">,
  ): Promise<TokenScores[]>;
  /** The gradient so far, laid out like `Adapter.layers` or `weightList`. */
  gradient(): Promise<Float32Array[]>;
  /**
   * Takes one step, at that share of the settings' rates, and clears the gradient.
   * If its norm (before clipping) is not finite, nothing else changes.
   */
  update(
    settings: OptimizerSettings,
    rateShare?: number,
  ): Promise<{ gradNorm: number; applied: boolean }>;
  /** reference ← (1 − mix) × reference + mix × weights */
  refreshReference(mix: number): Promise<void>;
  /** Forgets the optimiser's state, and makes these weights the reference. */
  beginStage(): Promise<void>;
  /** Only if an adapter is being trained. */
  adapter(): Promise<Adapter>;
  /** Loads the weights as they are now under `name`, with no copy. */
  share(name: string): Promise<void>;
  /** Writes all weights into a folder that exists, as `model.safetensors`. */
  saveWeights(folder: string, precision: Precision): Promise<Checksums>;
  /** Likewise the optimiser's state, and the reference unless it is the base. */
  saveState(folder: string): Promise<Checksums>;
  close(): Promise<void>;
}
