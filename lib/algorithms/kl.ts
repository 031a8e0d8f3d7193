/** The KL term: the k3 estimator eˣ − x − 1, with x = log π_ref − log π. */

import type { Job } from "../job/schema.ts";
import { clampExponent, MAX_EXPONENT } from "./ratios.ts";

/** One token's term, and its derivative by the token's log-prob. */
export function klTerm(
  { weightedKl, maxKl }: Job["loss"],
  x: number,
  logRatio: number,
): { value: number; slope: number } {
  const bounded = clampExponent(x);
  const k3 = Math.expm1(bounded) - bounded;
  const value = Math.min(k3, maxKl ?? Infinity);
  const capped = value < k3;
  if (!weightedKl) {
    const held = capped || Math.abs(x) > MAX_EXPONENT;
    return { value, slope: held ? 0 : -Math.expm1(x) };
  }
  // Times the ratio, the gradient is unbiased too. The exponentials cancel in it,
  // so it needs no bound, and one very unlikely token cannot swamp the step.
  const ratio = Math.exp(clampExponent(logRatio));
  return { value: ratio * value, slope: ratio * (capped ? value : -x) };
}
