/** What an engine will be asked to do, as far as its memory depends on it. */

import type { Precision } from "../options.ts";

/** Sequences that go through the engine together. Lengths are in tokens. */
export interface Groups {
  count: number;
  /** In each group. */
  replies: number;
  /** What all prompts start with, such as a system message. */
  shared: number;
  usualPrompt: number;
  longestPrompt: number;
  reply: number;
  /** Replies are episodes, whose cache lasts from turn to turn. */
  episodes?: boolean;
}

export type OptimizerType = "adamw" | "adamw8bit" | "muon";

export interface TrainingLoad {
  /** The adapter's weights in one layer. Null trains all weights. */
  adapterSize: number | null;
  /** One for each stage. */
  optimizers: OptimizerType[];
  /** `own` is one that has moved from the base model. */
  reference: "none" | "base" | "own";
  /** Working copies of the trained weights that are alive at once. */
  versions: number;
  /** Sampling goes on during the backward passes. */
  overlaps: boolean;
  batches: Groups[];
}

export interface Workload {
  precision: Precision;
  /** The names of the matrices that are kept in NF4. */
  nf4: ReadonlySet<string>;
  sampled: Groups[];
  training: TrainingLoad | null;
}
