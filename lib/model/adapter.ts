/** A LoRA adapter as plain arrays: y = x Wᵀ + (alpha / rank) (x Aᵀ) Bᵀ. */

import { range } from "../arrays.ts";
import { deriveSeed, randomStream } from "../random.ts";
import {
  type Architecture,
  PROJECTIONS,
  type Projection,
  projectionShape,
} from "./architecture.ts";

export interface AdapterShape {
  rank: number;
  alpha: number;
  /** The adapted projections, in the order of `PROJECTIONS`. */
  targets: Projection[];
}

export interface Adapter extends AdapterShape {
  /** Each layer's matrices end to end, as `adapterLayout` describes. */
  layers: Float32Array[];
}

/** A row-major matrix within a layer's array. */
export interface AdapterMatrix {
  projection: Projection;
  /** A is [rank, inputs] and B is [outputs, rank]. */
  factor: "A" | "B";
  shape: [number, number];
  offset: number;
  size: number;
}

export function adapterLayout(
  architecture: Architecture,
  { rank, targets }: AdapterShape,
): { matrices: AdapterMatrix[]; size: number } {
  const matrices: AdapterMatrix[] = [];
  let offset = 0;
  for (const projection of targets) {
    const [outputs, inputs] = projectionShape(architecture, projection);
    for (const factor of ["A", "B"] as const) {
      const shape: [number, number] =
        factor === "A" ? [rank, inputs] : [outputs, rank];
      const size = shape[0] * shape[1];
      matrices.push({ projection, factor, shape, offset, size });
      offset += size;
    }
  }
  return { matrices, size: offset };
}

/** A new adapter as PEFT starts one: B is 0, A uniform within ±1/√inputs. */
export function initialAdapter(
  architecture: Architecture,
  lora: { rank: number; alpha: number } | null,
  seed: number,
): Adapter {
  if (!lora) throw new Error("Not built yet.");
  const { rank, alpha } = lora;
  const shape = { rank, alpha, targets: [...PROJECTIONS] };
  const layout = adapterLayout(architecture, shape);
  const layers = range(architecture.layers).map((layer) => {
    const random = randomStream(deriveSeed(seed, "adapter", layer));
    const values = new Float32Array(layout.size);
    for (const { factor, shape, offset, size } of layout.matrices) {
      if (factor === "B") continue;
      const bound = 1 / Math.sqrt(shape[1]);
      for (let i = offset; i < offset + size; i++) {
        values[i] = (2 * random() - 1) * bound;
      }
    }
    return values;
  });
  return { ...shape, layers };
}
