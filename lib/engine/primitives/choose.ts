import type { Kernels, Precision } from "../engine.ts";
import { gpu } from "./gpu.ts";
import { native } from "./native.ts";
import { portable } from "./portable.ts";
import type { Primitives } from "./primitives.ts";

export function choosePrimitives(
  kernels: Kernels,
  precision: Precision,
): Primitives {
  if (kernels === "gpu") return gpu(precision);
  return kernels === "none" ? portable(precision) : native(kernels, precision);
}
