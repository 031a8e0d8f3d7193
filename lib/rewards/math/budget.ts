/**
 * The work that one comparison may take, so that a reply gets a score and not a
 * timeout. It is counted and not timed, so every machine gives up at the same place.
 */

import { Decimal, DIGITS } from "./compute-engine.ts";

/** What each kind of operation costs at `DIGITS`, and the power by which that grows. */
const COSTS = {
  arithmetic: { cost: 0.25, growth: 2 },
  /** Sines, logarithms and powers of e. */
  series: { cost: 30, growth: 2.5 },
  /** Inverse sines and tangents, whose series are far slower. */
  angle: { cost: 150, growth: 3 },
};
/** About half a second. */
const TOTAL = 30_000;

export class Budget {
  #left = TOTAL;

  /** Throws if so many operations, at the present precision, are more than is left. */
  spend(kind: keyof typeof COSTS, count = 1): void {
    const { cost, growth } = COSTS[kind];
    const total = count * cost * (Decimal.precision / DIGITS) ** growth;
    if (total > this.#left) throw new RangeError("Too much work.");
    this.#left -= total;
  }
}
