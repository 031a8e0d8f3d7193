/** Between stored tensors and float32 arrays. Widening is always exact. */

import { CohortError } from "../errors.ts";
import type { StoredTensor } from "./safetensors.ts";

/** A stored tensor that shares the values' memory. */
export function fromFloat32(
  values: Float32Array,
  shape: number[] = [values.length],
): StoredTensor {
  const { buffer, byteOffset, byteLength } = values;
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  return { dtype: "F32", shape, bytes };
}

/** The tensor's values. Those of an F32 tensor share its memory. */
export function toFloat32({ dtype, bytes }: StoredTensor): Float32Array {
  const { buffer, byteOffset, byteLength } = bytes;
  if (dtype === "F32") {
    return new Float32Array(buffer, byteOffset, byteLength / 4);
  }
  const halves = new Uint16Array(buffer, byteOffset, byteLength / 2);
  const table = widened(dtype);
  const values = new Float32Array(halves.length);
  for (let i = 0; i < halves.length; i++) {
    values[i] = table[halves[i] as number] as number;
  }
  return values;
}

/** Overflowed weights must never take the place of a good checkpoint. */
export function requireFinite(weights: Float32Array): Float32Array {
  let zero = 0;
  for (let i = 0; i < weights.length; i++) zero += (weights[i] as number) * 0;
  if (zero === 0) return weights;
  throw new CohortError(
    "The weights are no longer finite, so they were not saved. Lower optimizer.learningRate.",
  );
}

/** The bytes of finite values, rounded to the nearest bf16 with ties to even. */
export function toBfloat16(values: Float32Array): Uint8Array {
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < bits.length; i++) {
    const word = bits[i] as number;
    halves[i] = (word + 0x7fff + ((word >>> 16) & 1)) >>> 16;
  }
  return new Uint8Array(halves.buffer);
}

/** The same for f16, in which a magnitude of 65,520 or more is infinite. */
export function toFloat16(values: Float32Array): Uint8Array {
  const bits = new Uint32Array(values.buffer, values.byteOffset, values.length);
  const halves = new Uint16Array(values.length);
  for (let i = 0; i < bits.length; i++) {
    const word = bits[i] as number;
    const magnitude = word & 0x7fffffff;
    const exponent = magnitude >>> 23;
    // Below 2^-14 the leading 1 is stored too, and more bits are dropped.
    const normal = exponent >= 113;
    const dropped = normal ? 13 : Math.min(126 - exponent, 25);
    const kept = normal
      ? magnitude - (112 << 23)
      : (magnitude & 0x7fffff) | 0x800000;
    const nudge = (1 << (dropped - 1)) - 1 + ((kept >>> dropped) & 1);
    halves[i] =
      ((word >>> 16) & 0x8000) | Math.min((kept + nudge) >>> dropped, 0x7c00);
  }
  return new Uint8Array(halves.buffer);
}

const tables: { BF16?: Float32Array; F16?: Float32Array } = {};

/** The value of each of the 65,536 bit patterns. */
function widened(dtype: "BF16" | "F16"): Float32Array {
  const patterns = { length: 2 ** 16 };
  tables[dtype] ??=
    dtype === "BF16"
      ? new Float32Array(Uint32Array.from(patterns, (_, i) => i << 16).buffer)
      : Float32Array.from(patterns, (_, i) => halfValue(i));
  return tables[dtype];
}

function halfValue(bits: number): number {
  const sign = bits >> 15 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 1024;
  if (exponent === 0) return sign * fraction * 2 ** -14;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Infinity;
  return sign * (1 + fraction) * 2 ** (exponent - 15);
}
