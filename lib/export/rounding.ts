/**
 * What rounding to 16 bits does to what training changed. An update is often
 * smaller than the gap between two 16-bit numbers, and is then lost.
 */

import { toFloat32 } from "../model/floats.ts";
import type { Drift, Gap } from "./drift.ts";
import { DTYPES, type Dtype } from "./dtypes.ts";

interface WeightRounding {
  /** The share of the changed weights that are stored as if they had not changed. */
  erased: number;
  /** The norm of the rounding error, over the norm of the update. */
  errorOverUpdate: number;
}

export interface Rounding {
  weights: WeightRounding;
  /** Null if the model was not loaded. */
  logprobs: Drift | null;
}

export function roundingLines({ weights, logprobs }: Rounding): string[] {
  const brief = (value: number): number => Number(value.toPrecision(2));
  const gap = ({ mean, largest }: Gap): string =>
    `${brief(mean)} nats on average (at most ${brief(largest)})`;
  const lines = [
    `Rounding put ${brief(100 * weights.erased)}% of the changed weights back where they began. Its error is ${brief(weights.errorOverUpdate)} times the size of the update.`,
  ];
  if (!logprobs) return lines;
  const { tokens, rounded, base } = logprobs;
  return lines.concat(
    `Over ${tokens} sampled tokens it moved log-probs by ${gap(rounded)}. Training moved them by ${gap(base)}.`,
  );
}

export class RoundingMeter {
  #changed = 0;
  #erased = 0;
  #squaredError = 0;
  #squaredUpdate = 0;

  /** `bytes` is `trained` in `dtype`. */
  add(
    base: Float32Array,
    trained: Float32Array,
    bytes: Uint8Array,
    dtype: Dtype,
  ): void {
    const { stored, encode } = DTYPES[dtype];
    const decode = (encoded: Uint8Array): Float32Array =>
      toFloat32({ dtype: stored, shape: [base.length], bytes: encoded });
    const rounded = decode(bytes);
    const untrained = base === trained ? rounded : decode(encode(base));
    for (let i = 0; i < base.length; i++) {
      const exact = trained[i] as number;
      const update = exact - (base[i] as number);
      this.#squaredError += ((rounded[i] as number) - exact) ** 2;
      if (update === 0) continue;
      this.#squaredUpdate += update ** 2;
      this.#changed++;
      if (rounded[i] === untrained[i]) this.#erased++;
    }
  }

  /** Null if training changed nothing. */
  result(): WeightRounding | null {
    if (this.#changed === 0) return null;
    return {
      erased: this.#erased / this.#changed,
      errorOverUpdate: Math.sqrt(this.#squaredError / this.#squaredUpdate),
    };
  }
}
