/** How far our numbers are from a reference's. A NaN is never within a bound. */

import { at, range, sum } from "../../lib/arrays.ts";

/** The bound on `relativeError` for float32 against float32. */
export const FLOAT32_TOLERANCE = 1e-4;

export function absoluteErrors(
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
): { mean: number; largest: number } {
  if (actual.length !== expected.length || expected.length === 0) {
    throw new RangeError(`${actual.length} values for ${expected.length}.`);
  }
  const errors = range(expected.length).map((index) =>
    Math.abs(at(actual, index) - at(expected, index)),
  );
  return { mean: sum(errors) / errors.length, largest: largestSize(errors) };
}

/** The largest difference, as a share of the largest expected value. */
export function relativeError(
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
): number {
  return absoluteErrors(actual, expected).largest / largestSize(expected);
}

function largestSize(values: ArrayLike<number>): number {
  return Array.from(values).reduce((a, b) => Math.max(a, Math.abs(b)), 0);
}
