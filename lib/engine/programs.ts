/** The programs that sampling and learning run. Each is compiled when first called. */

import type { AdapterShape } from "../model/adapter.ts";
import {
  Decoder,
  type HeadGradientInputs,
  type HeadInputs,
  type LayerContext,
  type LayerInputs,
  type LayerLora,
  type LayerWeights,
  type ScoreInputs,
} from "./decoder.ts";
import { addTo, type Cell } from "./executor.ts";
import { loraMatrices } from "./lora.ts";
import type { ModelOptions } from "./model.ts";
import type { Draws, Paths, Tree } from "./primitives/primitives.ts";
import { type Tensor, type Tensor1D, tf } from "./xla/tensorflow.ts";

/** What every layer of a stack reads. Each input costs a call time, so it is given once. */
export interface StackContext extends Pick<LayerContext, "count" | "angles"> {
  keys: { tree: Tree } | { paths: Paths };
}

interface StackInputs extends StackContext {
  x: Tensor;
  /** With `paths`, each has a cache. */
  layers: { weights: LayerWeights; lora: LayerLora; cache?: Cell }[];
}

export function programs({ architecture, plan, executor, ops }: ModelOptions) {
  const decoder = new Decoder(architecture, ops);
  return {
    matrix: executor.program(ops.matrix),
    embed: executor.program(
      (inputs: { matrix: Tensor; ids: Tensor; count: Tensor }) =>
        ops.lookup(inputs.matrix, inputs.ids, inputs.count),
    ),
    layers: executor.program(({ x, layers, keys, ...shared }: StackInputs) =>
      layers.reduce(
        (x, { weights, lora, cache }) =>
          decoder.layer(
            { x, lora },
            {
              ...shared,
              weights,
              keys: "tree" in keys ? keys : { ...keys, cache: cache as Cell },
            },
          ),
        x,
      ),
    ),
    layerPass: executor.differentiable(
      (inputs: LayerInputs, context: LayerContext) =>
        decoder.layer(inputs, context),
      plan,
    ),
    wholeLayerPass: executor.differentiable(
      (
        { x, weights }: { x: Tensor; weights: LayerWeights },
        context: Omit<LayerContext, "weights">,
      ) => decoder.layer({ x, lora: {} }, { ...context, weights }),
      plan,
    ),
    headGradient: executor.program((inputs: HeadGradientInputs) =>
      decoder.headGradient(inputs),
    ),
    embeddingGradient: executor.program(
      ({ total, ids, dx }: { total: Cell; ids: Tensor1D; dx: Tensor }) =>
        addTo([total], [tf.unsortedSegmentSum(dx, ids, architecture.vocab)]),
    ),
    clear: executor.program((total: Cell) => {
      total.value = tf.zerosLike(total.value);
    }),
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
  };
}
