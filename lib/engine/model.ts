/** A checkpoint on the device, with the programs that sampling and learning run. */

import { InputError } from "../errors.ts";
import { type AdapterShape, adapterLayout } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import type { Weights } from "../model/weights.ts";
import { type AdamWState, type AdamWStep, adamW } from "./adamw.ts";
import { type BaseWeights, loadBaseWeights } from "./base-weights.ts";
import { paddedIntegers } from "./buckets.ts";
import {
  Decoder,
  type HeadInputs,
  type LayerContext,
  type LayerInputs,
  type LayerLora,
  type ScoreInputs,
} from "./decoder.ts";
import type { EnginePlan, Precision } from "./engine.ts";
import { dispose, type Executor } from "./executor.ts";
import { usefulFlops, type Work } from "./flops.ts";
import { loraGradient, loraMatrices } from "./lora.ts";
import type { Angles, Draws, Primitives } from "./primitives/primitives.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface ModelOptions {
  architecture: Architecture;
  precision: Precision;
  plan: Pick<EnginePlan, "microBatchTokens" | "recompute" | "cacheTokens">;
  executor: Executor;
  ops: Primitives;
}

/** An adapter that the decoder can run. The base model has no layers. */
export interface Policy {
  layers: LayerLora[];
  /** Weights in each layer. */
  size: number;
}

/**
 * A layer's weights flush the caches, so every call starts cold. More layers in a
 * call than this save little more, and take longer to compile.
 */
const LAYERS_PER_CALL = 10;

export const BASE_POLICY: Policy = { layers: [], size: 0 };

function programs({ architecture, plan, executor, ops }: ModelOptions) {
  const decoder = new Decoder(architecture, ops);
  return {
    embed: executor.program(
      (inputs: { matrix: Tensor; ids: Tensor; count: Tensor }) =>
        ops.lookup(inputs.matrix, inputs.ids, inputs.count),
    ),
    layers: executor.program(
      (inputs: { x: Tensor; layers: (LayerContext & { lora: LayerLora })[] }) =>
        inputs.layers.reduce(
          (x, layer) => decoder.layer({ x, lora: layer.lora }, layer),
          inputs.x,
        ),
    ),
    layerPass: executor.differentiable(
      (inputs: LayerInputs, context: LayerContext) =>
        decoder.layer(inputs, context),
      plan,
    ),
    draw: executor.program((inputs: HeadInputs & { draws: Draws }) =>
      decoder.draw(inputs),
    ),
    score: executor.program((inputs: ScoreInputs & { slopes: boolean }) =>
      inputs.slopes ? decoder.scoreWithSlopes(inputs) : decoder.score(inputs),
    ),
    loraMatrices: executor.program(
      (inputs: { shape: AdapterShape; vector: Tensor }) =>
        loraMatrices(architecture, ops, inputs.shape, inputs.vector),
    ),
    addGradient: executor.program(
      (inputs: { shape: AdapterShape; total: Tensor; matrices: LayerLora }) =>
        tf.add(inputs.total, loraGradient(inputs.shape, inputs.matrices)),
    ),
    sumOfSquares: executor.program((x: Tensor) => tf.sum(tf.mul(x, x))),
    adamW: executor.program(
      (inputs: { state: AdamWState; gradient: Tensor; step: AdamWStep }) =>
        adamW(inputs.state, inputs.gradient, inputs.step),
    ),
  };
}

export class Model {
  readonly options: ModelOptions;
  readonly weights: BaseWeights;
  readonly run: ReturnType<typeof programs>;
  readonly tokens = { sampled: 0, scored: 0, trained: 0 };
  usefulFlops = 0;

  constructor(file: Weights, options: ModelOptions) {
    const { architecture, precision, executor, ops } = options;
    this.options = options;
    this.run = programs(options);
    this.weights = loadBaseWeights(
      file,
      architecture,
      precision,
      executor.program(ops.matrix),
    );
  }

  policy({ rank, alpha, targets }: AdapterShape, vectors: Tensor[]): Policy {
    const shape = { rank, alpha, targets };
    return {
      layers: vectors.map((vector) => this.run.loraMatrices({ shape, vector })),
      size: adapterLayout(this.options.architecture, shape).size,
    };
  }

  /** The first layer's input and what all layers share, padded to `rows`. */
  embed(
    ids: number[],
    positions: number[],
    rows: number,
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
      matrix: this.weights.embedding,
      ids: paddedIntegers(ids, rows),
      count,
    });
    return { x, count, angles: { cos: angle(Math.cos), sin: angle(Math.sin) } };
  }

  /** Runs every layer with no gradient. Takes `x` over. */
  forward(
    input: Tensor,
    policy: Policy,
    context: (layer: number) => Omit<LayerContext, "weights">,
  ): Tensor {
    const layers = this.weights.layers.map((weights, layer) => ({
      weights,
      lora: policy.layers[layer] ?? {},
      ...context(layer),
    }));
    const calls = Math.ceil(
      layers.length / (this.options.ops.allNative ? LAYERS_PER_CALL : 1),
    );
    const size = Math.ceil(layers.length / calls);
    let x = input;
    for (let first = 0; first < layers.length; first += size) {
      const y = this.run.layers({
        x,
        layers: layers.slice(first, first + size),
      });
      x.dispose();
      x = y;
    }
    return x;
  }

  record(purpose: keyof Model["tokens"], work: Work): void {
    this.tokens[purpose] += work.positions.length;
    this.usefulFlops += usefulFlops(this.options.architecture, work);
  }

  dispose(): void {
    dispose(this.weights);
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
