/** The number formats that a whole model is written in. */

import { fromFloat32, toBfloat16, toFloat16 } from "../model/floats.ts";
import type { StoredTensor } from "../model/safetensors.ts";

/** Under transformers' names. */
export type Dtype = "float32" | "bfloat16" | "float16";

interface NumberFormat {
  /** As safetensors and GGUF name it. */
  stored: StoredTensor["dtype"];
  encode(values: Float32Array): Uint8Array;
  /** The smallest magnitude that rounds to infinity. */
  limit: number;
}

export const DTYPES: Record<Dtype, NumberFormat> = {
  float32: {
    stored: "F32",
    encode: (values) => fromFloat32(values).bytes,
    limit: Infinity,
  },
  bfloat16: { stored: "BF16", encode: toBfloat16, limit: 2 ** 128 - 2 ** 119 },
  float16: { stored: "F16", encode: toFloat16, limit: 65520 },
};
