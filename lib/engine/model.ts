/** A checkpoint on the device, with the programs that sampling and learning run. */

import { InputError } from "../errors.ts";
import { type AdapterShape, adapterLayout } from "../model/adapter.ts";
import type { Architecture, WeightEntry } from "../model/architecture.ts";
import type { Weights } from "../model/weights.ts";
import { arrangeWeights, asNf4, type BaseWeights } from "./base-weights.ts";
import type { LayerLora } from "./decoder.ts";
import type { EnginePlan, Precision, Quantize, Sequence } from "./engine.ts";
import { type Cell, dispose, type Executor, tidy } from "./executor.ts";
import { usefulFlops, type Work } from "./flops.ts";
import { paddedIntegers } from "./padding.ts";
import { type PrefixTree, packSequences } from "./prefix-tree.ts";
import { uploadNf4 } from "./primitives/nf4.ts";
import type { Angles, Primitives } from "./primitives/primitives.ts";
import { programs, type StackContext } from "./programs.ts";
import { castTo, upload } from "./xla/storage.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface ModelOptions {
  architecture: Architecture;
  precision: Precision;
  quantize?: Quantize;
  plan: Pick<EnginePlan, "microBatchTokens" | "recompute" | "cacheTokens">;
  executor: Executor;
  ops: Primitives;
  /** Tokens' text, for stop strings. */
  spell(ids: number[]): string;
}

/** What the decoder can run: an adapter, a whole set of weights, or neither. */
export interface Policy {
  layers: LayerLora[];
  /** The adapter's weights in each layer. */
  size: number;
  /** In place of the checkpoint's. */
  weights?: BaseWeights;
}

/**
 * A layer's weights flush the caches, so every call starts cold. More layers in a
 * call than this save little more, and take longer to compile.
 */
const LAYERS_PER_CALL = 10;

export const BASE_POLICY: Policy = { layers: [], size: 0 };

export class Model {
  readonly options: ModelOptions;
  readonly weights: BaseWeights;
  readonly run: ReturnType<typeof programs>;
  readonly tokens = { sampled: 0, scored: 0, trained: 0 };
  usefulFlops = 0;

  constructor(file: Weights, options: ModelOptions) {
    const { architecture } = options;
    const quantize = architecture.quantized ? null : (options.quantize ?? null);
    this.options = options;
    this.run = programs(options);
    this.weights = tidy(() =>
      arrangeWeights(
        architecture,
        (entry) => this.#load(file, entry),
        (entry) => {
          const nf4 = asNf4(file, entry, quantize);
          return nf4 ? uploadNf4(nf4) : this.#load(file, entry);
        },
      ),
    );
  }

  weightsOf(policy: Policy): BaseWeights {
    return policy.weights ?? this.weights;
  }

  /** A working copy, at the model's precision, of float32 weights that it only borrows. */
  policyFromMasters(master: (name: string, shape: number[]) => Tensor): Policy {
    return this.#wholePolicy((entry) =>
      this.#prepare(master(entry.name, entry.shape), entry),
    );
  }

  policyFromFile(file: Pick<Weights, "read">): Policy {
    return this.#wholePolicy((entry) => this.#load(file, entry));
  }

  policy({ rank, alpha, targets }: AdapterShape, vectors: Tensor[]): Policy {
    const shape = { rank, alpha, targets };
    return {
      layers: vectors.map((vector) => this.run.loraMatrices({ shape, vector })),
      size: adapterLayout(this.options.architecture, shape).size,
    };
  }

  /** Into micro-batches. */
  pack(sequences: Sequence[]): PrefixTree[] {
    const { plan, ops } = this.options;
    return packSequences(sequences, plan.microBatchTokens, ops.ampleRows);
  }

  /** The first layer's input and what all layers share, padded to `rows`. */
  embed(
    ids: number[],
    positions: number[],
    rows: number,
    policy: Policy,
  ): { x: Tensor; count: Tensor; angles: Angles } {
    const { vocab, ropeFrequencies } = this.options.architecture;
    assertTokens(ids, vocab);
    const half = ropeFrequencies.length;
    const angle = (turn: (radians: number) => number): Tensor => {
      const values = new Float32Array(rows * half);
      positions.forEach((position, row) => {
        ropeFrequencies.forEach((frequency, j) => {
          // transformers rounds the angle to float32, which shows far into a context.
          values[row * half + j] = turn(Math.fround(position * frequency));
        });
      });
      return tf.tensor2d(values, [rows, half]);
    };
    const count = tf.scalar(ids.length, "int32");
    const x = this.run.embed({
      matrix: this.weightsOf(policy).embedding,
      ids: paddedIntegers(ids, rows),
      count,
    });
    return { x, count, angles: { cos: angle(Math.cos), sin: angle(Math.sin) } };
  }

  /** Runs every layer with no gradient. Takes `x` over. */
  forward(
    input: Tensor,
    policy: Policy,
    context: StackContext,
    caches: Cell[] = [],
  ): Tensor {
    const layers = this.weightsOf(policy).layers.map((weights, layer) => ({
      weights,
      lora: policy.layers[layer] ?? {},
      cache: caches[layer],
    }));
    const calls = Math.ceil(
      layers.length / (this.options.ops.allNative ? LAYERS_PER_CALL : 1),
    );
    const size = Math.ceil(layers.length / calls);
    let x = input;
    for (let first = 0; first < layers.length; first += size) {
      const y = this.run.layers({
        x,
        ...context,
        layers: layers.slice(first, first + size),
      });
      x.dispose();
      x = y;
    }
    return x;
  }

  /** `repeated` more tokens were computed that had been before, so are not useful. */
  record(purpose: keyof Model["tokens"], work: Work, repeated = 0): void {
    this.tokens[purpose] += work.positions.length + repeated;
    this.usefulFlops += usefulFlops(this.options.architecture, work);
  }

  dispose(): void {
    dispose(this.weights);
  }

  #wholePolicy(make: (entry: WeightEntry) => Tensor): Policy {
    const { architecture } = this.options;
    const weights = tidy(() => arrangeWeights(architecture, make));
    return { ...BASE_POLICY, weights };
  }

  #load(file: Pick<Weights, "read">, entry: WeightEntry): Tensor {
    const stored = file.read(entry.name, entry.shape);
    return tidy(() =>
      this.#prepare(upload(stored, this.#element(entry)), entry),
    );
  }

  #prepare(values: Tensor, entry: WeightEntry): Tensor {
    // Packing rounds as it goes. XLA's products read a matrix as it is.
    return this.options.ops.allNative && entry.kind !== "vector"
      ? this.run.matrix(values)
      : castTo(values, this.#element(entry));
  }

  #element({ kind }: WeightEntry): "bf16" | "f32" {
    const narrow = this.options.precision === "bf16" && kind !== "vector";
    return narrow ? "bf16" : "f32";
  }
}

/** The kernels index memory by token id, so none may be out of range. */
export function assertTokens(ids: number[], vocab: number): void {
  const stray = ids.find(
    (id) => !(Number.isInteger(id) && id >= 0 && id < vocab),
  );
  if (stray !== undefined) {
    throw new InputError(
      `Token id ${stray} is outside the model's vocabulary of ${vocab}. Check that the tokenizer belongs to these weights.`,
    );
  }
}
