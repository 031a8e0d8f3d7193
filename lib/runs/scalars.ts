/** A log line as named numbers, which is what charts and spreadsheets take. */

import { isMapping } from "../data/values.ts";

/**
 * A name is a path, such as `lossTerms/kl`. Leaves out text, lists, nulls, and the
 * counts of reasons, whose names are free text.
 */
export function eachScalar(
  line: object,
  visit: (name: string, value: number) => void,
  prefix = "",
): void {
  for (const key in line) {
    const value: unknown = Reflect.get(line, key);
    if (typeof value === "number" || typeof value === "boolean") {
      visit(prefix + key, Number(value));
    } else if (isMapping(value) && prefix + key !== "rewardReasons") {
      eachScalar(value, visit, `${prefix}${key}/`);
    }
  }
}
