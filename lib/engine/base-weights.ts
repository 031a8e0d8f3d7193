/** Moves a checkpoint's frozen weights to the device, one tensor at a time. */

import { range } from "../arrays.ts";
import {
  type Architecture,
  PROJECTIONS,
  type Projection,
  projectionName,
  projectionShape,
} from "../model/architecture.ts";
import type { Weights } from "../model/weights.ts";
import type { HeadWeights, LayerWeights } from "./decoder.ts";
import type { Precision } from "./engine.ts";
import { tidy } from "./executor.ts";
import type { Linear } from "./primitives/primitives.ts";
import { upload } from "./xla/storage.ts";
import type { Tensor } from "./xla/tensorflow.ts";

export interface BaseWeights {
  embedding: Tensor;
  layers: LayerWeights[];
  head: HeadWeights;
}

export function loadBaseWeights(
  file: Weights,
  architecture: Architecture,
  precision: Precision,
  prepare: (matrix: Tensor) => Tensor,
): BaseWeights {
  const { hidden, headDim, vocab } = architecture;
  const vector = (name: string, size: number): Tensor =>
    upload(file.read(name, [size]), "f32");
  const matrix = (name: string, shape: number[]): Tensor =>
    tidy(() =>
      prepare(
        upload(file.read(name, shape), precision === "bf16" ? "bf16" : "f32"),
      ),
    );

  function linear(layer: number, projection: Projection): Linear {
    const name = projectionName(layer, projection);
    const shape = projectionShape(architecture, projection);
    const weight = matrix(`${name}.weight`, shape);
    return architecture.biased.includes(projection)
      ? { weight, bias: vector(`${name}.bias`, shape[0]) }
      : { weight };
  }

  function layerWeights(layer: number): LayerWeights {
    const norm = (name: string, size: number): Tensor =>
      vector(`model.layers.${layer}.${name}.weight`, size);
    const linears = PROJECTIONS.map((name) => [name, linear(layer, name)]);
    return {
      ...(Object.fromEntries(linears) as Record<Projection, Linear>),
      attentionNorm: norm("input_layernorm", hidden),
      mlpNorm: norm("post_attention_layernorm", hidden),
      ...(architecture.qkNorm && {
        qNorm: norm("self_attn.q_norm", headDim),
        kNorm: norm("self_attn.k_norm", headDim),
      }),
    };
  }

  return tidy(() => {
    const embedding = matrix("model.embed_tokens.weight", [vocab, hidden]);
    const weight = architecture.tiedHead
      ? embedding
      : matrix("lm_head.weight", [vocab, hidden]);
    return {
      embedding,
      layers: range(architecture.layers).map(layerWeights),
      head: { norm: vector("model.norm.weight", hidden), weight },
    };
  });
}
