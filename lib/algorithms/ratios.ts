/** Ratios of probabilities, and the weights and masks that are made from them. */

import { at, sum } from "../arrays.ts";
import type { Job } from "../job/schema.ts";

export type CorrectionSettings = Omit<Job["correction"], "when">;

/** Keeps a gradient's square, and so its norm, well inside float32. */
export const MAX_EXPONENT = 20;

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

export function clampExponent(x: number): number {
  return clamp(x, -MAX_EXPONENT, MAX_EXPONENT);
}

export function logRatios(
  above: ArrayLike<number>,
  below: ArrayLike<number>,
): number[] {
  return Array.from(above, (value, token) => value - at(below, token));
}

/** The correction in force. A ratio against the sampler leaves none to make. */
export function correctionOf({
  correction,
  rollouts,
  loss,
}: Job): CorrectionSettings | null {
  const stale = correction.when === "stale" && rollouts.maxStaleness > 0;
  const wanted = stale || correction.when === "always";
  return wanted && loss.oldLogprobs === "learner" ? correction : null;
}

/**
 * Each token's weight π_old / π_sampler, as in decoupled PPO, and how many were
 * out of bounds. `drifts` are the logs of those ratios.
 */
export function correctionWeights(
  { level, mode, min, max }: CorrectionSettings,
  drifts: number[],
): { weights: number[]; capped: number } {
  const total = sum(drifts);
  let capped = 0;
  const weights = drifts.map((drift) => {
    const exponent = level === "token" ? drift : total;
    const raw = Math.exp(Math.min(exponent, MAX_EXPONENT));
    if (!(raw < min || raw > (max ?? Infinity))) return raw;
    capped++;
    return mode === "mask" ? 0 : clamp(raw, min, max ?? Infinity);
  });
  return { weights, capped };
}

/** DeepSeek-V3.2's mask: a bad reply that the policy has already moved away from. */
export function isOffPolicy(
  threshold: number | null,
  advantage: number,
  logprobs: ArrayLike<number>,
  samplerLogprobs: ArrayLike<number>,
): boolean {
  if (threshold === null || advantage >= 0) return false;
  const fall = sum(logRatios(samplerLogprobs, logprobs));
  return fall / logprobs.length > threshold;
}

/** For each reply's tokens, 1 if among the `share` of highest entropy, else 0. */
export function entropyMasks(
  share: number,
  entropies: ArrayLike<number>[],
): number[][] {
  const lists = entropies.map((values) => Array.from(values));
  const sorted = Float64Array.from(lists.flat()).sort();
  // An interpolated quantile keeps the same tokens as the next value above it.
  const rank = Math.ceil((1 - share) * (sorted.length - 1) - 1e-9);
  return lists.map((values) =>
    values.map((value) => Number(value >= at(sorted, Math.max(rank, 0)))),
  );
}
