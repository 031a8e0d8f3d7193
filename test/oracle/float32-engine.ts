import { afterAll, beforeAll } from "vitest";
import type { Engine, Kernels } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { TESTED_KERNELS } from "../engine/kernels.ts";

/** This machine's best kernels, and plain XLA. */
export const KERNELS = TESTED_KERNELS.filter(
  (kernels, index) => index === 0 || kernels === "none",
);

/** One engine for all the tests of the enclosing `describe`. */
export function useFloat32Engine(
  folder: string,
  kernels: Kernels,
): () => Engine {
  let engine: Engine;
  beforeAll(async () => {
    engine = await startEngine({
      folder,
      precision: "float32",
      longestSequence: 128,
      plan: { kernels },
    });
  });
  afterAll(() => engine?.close());
  return () => engine;
}
