/**
 * One-sided tests. Each gives a surprise: −ln of a bound on the chance that noise
 * alone would go so far. It is 0 if the estimate is not past the limit at all.
 */

/** The chance that one test ever fires on noise, however long the run. */
const FALSE_ALARM = 0.01;

/** For what only backs up or excuses a finding: one standard error, and about 2.5. */
export const SURPRISE = { slight: 0.5, clear: 3 };

/** The mean of `count` observations. */
export interface Mean {
  value: number;
  count: number;
}

/** With their sample variance. */
export interface Moments extends Mean {
  variance: number;
}

/** What the nth look must exceed. The chances 1 / (n (n + 1)) add up to 1. */
export function surpriseNeeded(look: number): number {
  return Math.log((look * (look + 1)) / FALSE_ALARM);
}

/** Chernoff's bound, which holds for any independent values from 0 to 1. */
export function shareAbove({ value, count }: Mean, limit: number): number {
  if (!(value > limit)) return 0;
  const term = (p: number, q: number): number =>
    p > 0 ? p * Math.log(p / q) : 0;
  return count * (term(value, limit) + term(1 - value, 1 - limit));
}

/** That the first share is truly the higher: the likelihood ratio of two to one. */
export function shareAboveShare(high: Mean, low: Mean): number {
  const pooled =
    (high.value * high.count + low.value * low.count) /
    (high.count + low.count);
  const rest = { value: 1 - low.value, count: low.count };
  return shareAbove(high, pooled) + shareAbove(rest, 1 - pooled);
}

/**
 * That the first mean is truly the higher. Student's t has a tail
 * under (1 + t² / ν)^(−ν / 2), and ν is Welch's.
 */
export function meanAbove(high: Moments, low: Moments): number {
  const excess = high.value - low.value;
  if (!(excess > 1e-9) || high.count < 2 || low.count < 2) return 0;
  const a = high.variance / high.count;
  const b = low.variance / low.count;
  if (a + b === 0) return Infinity;
  const freedom =
    (a + b) ** 2 / (a ** 2 / (high.count - 1) + b ** 2 / (low.count - 1));
  return (freedom / 2) * Math.log1p(excess ** 2 / (a + b) / freedom);
}
