/**
 * What the rest of Cohort knows of the engine: token ids and plain arrays in and
 * out. It knows no device, and the engine knows no text, reward or loss.
 *
 * A log-prob always means log softmax(logits / temperature). Greedy decoding
 * (temperature 0) reports it at temperature 1.
 */

import type { Adapter } from "../model/adapter.ts";
import type { OptimizerSettings } from "./optimizers/settings.ts";
import type { EnginePlan } from "./options.ts";
import type { Sample, SampleRequest } from "./requests.ts";

export type * from "./optimizers/settings.ts";
export type * from "./options.ts";
export type * from "./requests.ts";

export interface Sequence {
  ids: number[];
  /** 1 for each id whose log-prob is wanted, else 0. The first is always 0. */
  mask: number[];
}

/** One value for each masked token of a sequence, in order. */
export interface TokenScores {
  logprobs: Float32Array;
  entropies: Float32Array;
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

export interface OptimizerState {
  /** Updates applied so far, for bias correction. */
  updates: number;
  /** Adam's moments, laid out like `Adapter.layers`. */
  firstMoments: Float32Array[];
  secondMoments: Float32Array[];
}

export interface Trainer {
  /** Adds the sequences' gradient to the step's. */
  backward(
    sequences: Sequence[],
    temperature: number,
    lossGradient: LossGradient,
    options?: BackwardOptions,
  ): Promise<void>;
  /** With no gradient and no dropout. The reference begins as the starting weights. */
  score(
    which: "policy" | "reference",
    sequences: Sequence[],
    temperature: number,
  ): Promise<TokenScores[]>;
  /** The gradient summed so far, laid out like `Adapter.layers`. */
  gradient(): Promise<Float32Array[]>;
  /**
   * Takes one step and clears the gradient. If its norm (before clipping) is not
   * finite, neither the weights nor the optimiser change.
   */
  update(
    settings: OptimizerSettings,
    rateShare?: number,
  ): Promise<{ gradNorm: number; applied: boolean }>;
  /** reference ← (1 − mix) reference + mix × weights */
  refreshReference(mix: number): Promise<void>;
  /** Forgets the optimiser's state, and makes these weights the reference. */
  beginStage(): Promise<void>;
  adapter(): Promise<Adapter>;
  optimizerState(): Promise<OptimizerState>;
  close(): Promise<void>;
}

/** Totals since the engine started. */
export interface EngineUsage {
  /** Of the engine's own process. */
  peakMemoryBytes: number;
  /** Distinct real tokens that went through the layers, by purpose. */
  tokens: { sampled: number; scored: number; trained: number };
  /** Arithmetic on those tokens; padding and recomputation do not count. */
  usefulFlops: number;
  programs: number;
  compileSeconds: number;
  /** Tensors alive now. */
  tensors: number;
}

export interface Engine {
  readonly plan: EnginePlan;
  /** Makes an adapter usable under `name`, which must not be in use. */
  loadAdapter(name: string, adapter: Adapter): Promise<void>;
  /** Frees it once the calls that are using it have ended. */
  unloadAdapter(name: string): Promise<void>;
  /** Frees what the sessions hold in the cache. Unknown names are ignored. */
  release(adapter: string | null, sessions: string[]): Promise<void>;
  /**
   * Each request's replies, from the named adapter or (null) the base model.
   * Calls that overlap share one batch. A call made alone is repeatable.
   */
  sample(
    adapter: string | null,
    requests: SampleRequest[],
  ): Promise<Sample[][]>;
  score(
    adapter: string | null,
    sequences: Sequence[],
    temperature: number,
  ): Promise<TokenScores[]>;
  startTraining(adapter: Adapter, optimizer?: OptimizerState): Promise<Trainer>;
  usage(): Promise<EngineUsage>;
  /** Stops at once. Calls that are still running reject. */
  close(): Promise<void>;
}
