import { sum } from "../arrays.ts";
import { type Architecture, weightList } from "./architecture.ts";
import { nf4Bytes } from "./nf4.ts";

/** Of one set of weights in memory. */
export function weightBytes(
  architecture: Architecture,
  precision: "bf16" | "float32",
  quantize: "nf4" | null,
): number {
  const packed = quantize || architecture.quantized;
  return sum(
    weightList(architecture).map(({ shape, kind }) => {
      const count = shape.reduce((a, b) => a * b);
      if (packed && kind === "layerMatrix") return nf4Bytes(count);
      return count * (precision === "bf16" ? 2 : 4);
    }),
  );
}
