/** A log line as named numbers, which is what charts and spreadsheets take. */

import { isMapping } from "../data/values.ts";

/** Far deeper than any line that a learner writes. */
const MAX_DEPTH = 8;

/**
 * A name is a path, such as `lossTerms/kl`. Leaves out text, lists, nulls, and the
 * counts of reasons, whose names are free text.
 */
export function eachScalar(
  line: object,
  visit: (name: string, value: number) => void,
  separator = "/",
): void {
  function walk(values: object, prefix: string, depth: number): void {
    for (const key in values) {
      const value: unknown = Reflect.get(values, key);
      if (typeof value === "number" || typeof value === "boolean") {
        visit(prefix + key, Number(value));
      } else if (isMapping(value) && prefix + key !== "rewardReasons") {
        if (depth < MAX_DEPTH) walk(value, prefix + key + separator, depth + 1);
      }
    }
  }
  walk(line, "", 1);
}
