/**
 * What the rest of Cohort knows of the engine: token ids and plain arrays in and
 * out. It knows no device, and the engine knows no text, reward or loss.
 *
 * A log-prob always means log softmax(logits / temperature). Greedy decoding
 * (temperature 0) reports it at temperature 1.
 */

import type { Adapter } from "../model/adapter.ts";
import type { EnginePlan } from "./options.ts";
import type { Sample, SampleRequest } from "./requests.ts";
import type { Trainer, TrainingOptions } from "./trainer.ts";

export type * from "./optimizers/settings.ts";
export type * from "./options.ts";
export type * from "./requests.ts";
export * from "./trainer.ts";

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
  /**
   * The same for a whole set of this model's weights, from a model's folder or from
   * another name. Nothing is compiled again.
   */
  loadWeights(
    name: string,
    from: { folder: string } | { held: string },
  ): Promise<void>;
  /**
   * Frees either kind once the calls that are using it have ended. Null frees the
   * base model, without which no adapter can run.
   */
  unloadAdapter(name: string | null): Promise<void>;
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
  /** Trains an adapter, or all weights of the base model, which is in `folder`. */
  startTraining(
    start: Adapter | { folder: string },
    options?: TrainingOptions,
  ): Promise<Trainer>;
  usage(): Promise<EngineUsage>;
  /** Stops at once. Calls that are still running reject. */
  close(): Promise<void>;
}
