/** The yardstick for useful FLOP/s: how fast this machine multiplies matrices. */

import { availableParallelism } from "node:os";
import { join } from "node:path";
import { measureMatrixProduct } from "../lib/engine/peak.ts";
import { runProcess } from "./process.ts";
import type { Python } from "./python.ts";

/** FLOP/s, by implementation. */
export async function measureProducts(
  python: Python | null,
): Promise<Record<string, number>> {
  const ours = { Cohort: await measureMatrixProduct() };
  if (!python) return ours;
  const { stdout } = await runProcess(python.program, [
    join(import.meta.dirname, "python", "matrix_product.py"),
    String(availableParallelism()),
  ]);
  return { ...ours, ...JSON.parse(stdout) };
}
