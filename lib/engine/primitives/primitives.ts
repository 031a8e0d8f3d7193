/**
 * The operations that a decoder is made of. `portable.ts` defines them in
 * TensorFlow.js ops; `native.ts` puts our CPU kernels in their place, and `gpu.ts`
 * what suits a GPU.
 *
 * Activations are float32 [rows, features], one row for each token. `count` is an
 * int32 scalar: rows from there on are padding, and their results mean nothing.
 */

import type { Cell } from "../executor.ts";
import type { adamW } from "../optimizers/adamw.ts";
import type { Type } from "../xla/storage.ts";
import type { Tensor } from "../xla/tensorflow.ts";
import type { Draws } from "./draw.ts";
import type { Nf4Matrix } from "./nf4.ts";

export type { Draws };

/** [outputs, inputs]: in the form that `matrix` gives, or frozen in NF4. */
export type Matrix = Tensor | Nf4Matrix;

export interface Linear<M = Matrix, Vector = Tensor> {
  weight: M;
  bias?: Vector;
}

/** B already includes the adapter's scale. */
export interface LoraPair {
  a: Tensor;
  b: Tensor;
}

export interface LinearOptions {
  lora?: LoraPair;
  /** Added to the result. */
  residual?: Tensor;
  /** The result goes only to `swiglu`, and may be kept in the weights' precision. */
  forSwiglu?: boolean;
}

export type LinearMap = Linear & LinearOptions;

/** Says that a result goes only into `linear`, and so may be rounded as that would. */
export interface Use {
  forLinear?: boolean;
}

/** [rows, headDim / 2] */
export interface Angles {
  cos: Tensor;
  sin: Tensor;
}

/** [rows, heads × headDim], with fewer heads for keys and values. */
export interface Heads extends Use {
  q: Tensor;
  k: Tensor;
  v: Tensor;
  headDim: number;
}

/** A prefix tree, with its tokens as rows in depth-first order. */
export interface Tree {
  positions: Tensor;
  /** Row i is seen by rows i to ends[i] - 1: itself and its descendants. */
  ends: Tensor;
}

/** Where in the cache each row's context is. */
export interface Paths {
  positions: Tensor;
  /** [rows, longest]: the slot of each position, up to the row's own. */
  table: Tensor;
  /** The slot that each row is written to. */
  slots: Tensor;
}

export interface Primitives {
  /** Every op is a kernel, so padding is nearly free and compiling is quick. */
  allNative: boolean;
  /** The rows at which its products reach full speed. */
  ampleRows: number;
  /** The sizes that a decoding step's rows, contexts and cache are rounded up to. */
  buckets: Record<"rows" | "context" | "cache", (size: number) => number>;
  /** The stored form of a matrix. Its gradient is an ordinary tensor. */
  matrix(values: Tensor): Tensor;
  lookup(matrix: Tensor, ids: Tensor, count: Tensor): Tensor;
  linear(x: Tensor, map: LinearMap, count: Tensor): Tensor;
  /** Up to three maps of one input, if that is faster than each in turn. */
  linears?(x: Tensor, maps: LinearMap[], count: Tensor): Tensor[];
  /** RMS norm, of each head apart if a row is wider than `weight`. */
  norm(
    x: Tensor,
    weight: Tensor,
    epsilon: number,
    count: Tensor,
    use?: Use,
  ): Tensor;
  /** RoPE: turns elements j and j + headDim / 2 of each head. */
  rotate(x: Tensor, angles: Angles, count: Tensor): Tensor;
  swiglu(gate: Tensor, up: Tensor, count: Tensor, use?: Use): Tensor;
  attendTree(heads: Heads, tree: Tree, count: Tensor): Tensor;
  cacheType(slots: number, kvHeads: number, headDim: number): Type;
  /** Writes all rows' keys and values to the cache, then attends to it. */
  attendCache(heads: Heads, cache: Cell, paths: Paths, count: Tensor): Tensor;
  /** The targets' log-probs, and each row's entropy. */
  logprobs(
    logits: Tensor,
    targets: Tensor,
    temperature: Tensor,
    count: Tensor,
  ): { logprobs: Tensor; entropies: Tensor };
  /** Takes the first token at which the cumulative probability passes the uniform. */
  draw(logits: Tensor, draws: Draws): { ids: Tensor; logprobs: Tensor };
  sumOfSquares(x: Tensor): Tensor;
  adamW: typeof adamW;
}
