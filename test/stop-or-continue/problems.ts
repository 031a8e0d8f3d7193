import { range } from "../../lib/arrays.ts";

/** Rows in HumanEval's layout. */
export const PROBLEMS = range(8).map((n) => ({
  prompt: `def add_${n}(x):\n    """Adds ${n}."""\n`,
  canonical_solution: `    return x + ${n}\n`,
  test: `def check(candidate):\n    assert candidate(1) == ${n + 1}\n`,
  entry_point: `add_${n}`,
}));
