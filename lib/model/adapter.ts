/** A LoRA adapter as plain arrays: y = x Wᵀ + (alpha / rank) (x Aᵀ) Bᵀ. */

import { range } from "../arrays.ts";
import { deriveSeed, randomStream } from "../random.ts";
import {
  type Architecture,
  PROJECTIONS,
  type Projection,
  projectionShape,
} from "./architecture.ts";

export const MAX_RANK = 1024;

export interface AdapterShape {
  rank: number;
  /** With rsLoRA, PEFT's `lora_alpha` times √rank. */
  alpha: number;
  /** The adapted projections, in the order of `PROJECTIONS`. */
  targets: Projection[];
  /** How `alpha` is written for PEFT. It changes no result. */
  rslora?: boolean;
  /** The share of its inputs that a training pass drops. */
  dropout?: number;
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

/** In PEFT's terms. */
interface LoraSettings {
  rank: number;
  alpha: number;
  targets?: "all-linear" | `${Projection}_proj`[];
  rslora?: boolean;
}

export function adapterShape({
  rank,
  alpha,
  targets = "all-linear",
  rslora,
}: LoraSettings): AdapterShape {
  return {
    rank,
    alpha: rslora ? alpha * Math.sqrt(rank) : alpha,
    targets: PROJECTIONS.filter(
      (name) => targets === "all-linear" || targets.includes(`${name}_proj`),
    ),
    ...(rslora && { rslora }),
  };
}

/** A new adapter as PEFT starts one: B is 0, A uniform within ±1/√inputs. */
export function initialAdapter(
  architecture: Architecture,
  settings: LoraSettings,
  seed: number,
): Adapter {
  const shape = adapterShape(settings);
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
