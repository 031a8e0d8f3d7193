/** The shape of a decoder, in the terms that all supported families share. */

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
