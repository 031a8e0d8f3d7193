/**
 * Useful arithmetic: 2 × a matrix's weights for each distinct real token through
 * it, plus causal attention. Padding and recomputation do not count.
 */

import { sum } from "../arrays.ts";
import {
  type Architecture,
  PROJECTIONS,
  projectionShape,
} from "../model/architecture.ts";

export interface Work {
  /** The position of each token that went through the layers. */
  positions: number[];
  /** How many of them went through the head. */
  headRows: number;
  /** The adapter's weights in one layer. */
  adapterSize: number;
  backward: boolean;
  /** The backward pass takes the gradient of every matrix. */
  allWeights?: boolean;
}

function layerWeightCount(architecture: Architecture): number {
  const shapes = PROJECTIONS.map((name) => projectionShape(architecture, name));
  return sum(shapes.map(([outputs, inputs]) => outputs * inputs));
}

export function usefulFlops(architecture: Architecture, work: Work): number {
  const { layers, heads, headDim, hidden, vocab } = architecture;
  const tokens = work.positions.length;
  const base =
    2 * tokens * layers * layerWeightCount(architecture) +
    2 * work.headRows * hidden * vocab;
  const adapter = 2 * tokens * layers * work.adapterSize;
  const attention =
    4 * layers * heads * headDim * (sum(work.positions) + tokens);
  // Backward, a product costs as much again for each operand with a gradient.
  return work.backward
    ? (work.allWeights ? 3 : 2) * base + 3 * (adapter + attention)
    : base + adapter + attention;
}
