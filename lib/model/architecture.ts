/** The shape of a decoder, in the terms that all supported families share. */

import { range } from "../arrays.ts";

export const PROJECTIONS = ["q", "k", "v", "o", "gate", "up", "down"] as const;

/** One of a layer's linear maps. */
export type Projection = (typeof PROJECTIONS)[number];

export interface Architecture {
  family: string;
  layers: number;
  hidden: number;
  heads: number;
  kvHeads: number;
  headDim: number;
  mlp: number;
  vocab: number;
  /** The longest sequence that the model was made for. */
  context: number;
  normEpsilon: number;
  /** The embedding matrix is also the output head. */
  tiedHead: boolean;
  /** The projections that add a bias. */
  biased: Projection[];
  /** Queries and keys are normalised per head, before RoPE. */
  qkNorm: boolean;
  /** Radians per position for each of the headDim / 2 pairs, after scaling. */
  ropeFrequencies: number[];
  /** Set for a checkpoint that bitsandbytes wrote. */
  quantized?: true;
}

export function projectionShape(
  architecture: Architecture,
  projection: Projection,
): [outputs: number, inputs: number] {
  const { hidden, heads, kvHeads, headDim, mlp } = architecture;
  switch (projection) {
    case "q":
      return [heads * headDim, hidden];
    case "k":
    case "v":
      return [kvHeads * headDim, hidden];
    case "o":
      return [hidden, heads * headDim];
    case "gate":
    case "up":
      return [mlp, hidden];
    case "down":
      return [hidden, mlp];
  }
}

/** The projection's name in a checkpoint, without `.weight` or `.bias`. */
export function projectionName(layer: number, projection: Projection): string {
  const block = ["gate", "up", "down"].includes(projection)
    ? "mlp"
    : "self_attn";
  return `model.layers.${layer}.${block}.${projection}_proj`;
}

export interface WeightEntry {
  /** As in a checkpoint. */
  name: string;
  shape: number[];
  /** An untied head counts as an embedding. */
  kind: "layerMatrix" | "embedding" | "vector";
}

export const EMBEDDING = "model.embed_tokens.weight";
export const HEAD = "lm_head.weight";
export const FINAL_NORM = "model.norm.weight";

/** A layer's norms, by their role in the decoder. */
export function layerNorms(
  { hidden, headDim, qkNorm }: Architecture,
  layer: number,
): [role: string, entry: WeightEntry][] {
  const norm = (name: string, size: number): WeightEntry =>
    vector(`model.layers.${layer}.${name}.weight`, size);
  return Object.entries({
    attentionNorm: norm("input_layernorm", hidden),
    mlpNorm: norm("post_attention_layernorm", hidden),
    ...(qkNorm && {
      qNorm: norm("self_attn.q_norm", headDim),
      kNorm: norm("self_attn.k_norm", headDim),
    }),
  });
}

/** Every weight of the model, in a fixed order. A tied head is not listed again. */
export function weightList(architecture: Architecture): WeightEntry[] {
  const { layers, vocab, hidden, tiedHead, biased } = architecture;
  const table = (name: string): WeightEntry => ({
    name,
    shape: [vocab, hidden],
    kind: "embedding",
  });
  const linear = (layer: number, projection: Projection): WeightEntry[] => {
    const name = projectionName(layer, projection);
    const shape = projectionShape(architecture, projection);
    return [
      { name: `${name}.weight`, shape, kind: "layerMatrix" },
      ...(biased.includes(projection)
        ? [vector(`${name}.bias`, shape[0])]
        : []),
    ];
  };
  return [
    table(EMBEDDING),
    ...(tiedHead ? [] : [table(HEAD)]),
    ...range(layers).flatMap((layer) => [
      ...PROJECTIONS.flatMap((projection) => linear(layer, projection)),
      ...layerNorms(architecture, layer).map(([, entry]) => entry),
    ]),
    vector(FINAL_NORM, hidden),
  ];
}

function vector(name: string, size: number): WeightEntry {
  return { name, shape: [size], kind: "vector" };
}
