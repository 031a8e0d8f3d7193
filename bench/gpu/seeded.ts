/** Tensors that a few numbers describe. `check.py` makes the same ones, bit for bit. */

import { at, range } from "../../lib/arrays.ts";
import {
  type Type,
  upload,
  uploadBytes,
} from "../../lib/engine/xla/storage.ts";
import type { Tensor } from "../../lib/engine/xla/tensorflow.ts";
import { fromFloat32, toBfloat16 } from "../../lib/model/floats.ts";

/** Each value is one of 256 evenly spaced from `low` to `high`. */
export interface Seeded extends Type {
  seed: number;
  low: number;
  high: number;
}

/** The top byte of a multiply-and-shift hash of each index. */
function noise(length: number, seed: number): Uint8Array {
  const bytes = new Uint8Array(length);
  const start = Math.imul(seed, 0x9e3779b9);
  for (let i = 0; i < length; i++) {
    const x = (i + start) | 0;
    const y = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    bytes[i] = Math.imul(y ^ (y >>> 13), 0xc2b2ae35) >>> 24;
  }
  return bytes;
}

export function seededTensor({
  element,
  shape,
  seed,
  low,
  high,
}: Seeded): Tensor {
  const bytes = noise(
    shape.reduce((a, b) => a * b, 1),
    seed,
  );
  if (element === "u8") return uploadBytes(bytes, shape);
  const levels = range(256).map((level) => low + ((high - low) * level) / 255);
  const values = new Float32Array(bytes).map((level) => at(levels, level));
  return upload(
    element === "bf16"
      ? { dtype: "BF16", shape, bytes: toBfloat16(values) }
      : { ...fromFloat32(values), shape },
    element,
  );
}
