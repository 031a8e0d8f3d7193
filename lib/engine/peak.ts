/** The yardstick for benchmarks: how fast the engine can multiply matrices here. */

import { ensureRuntime } from "../setup/runtime.ts";
import { thisMachine } from "./plan.ts";
import { spawnEngine } from "./process.ts";

/** In FLOP/s, on all cores with the best kernels. */
export async function measureMatrixProduct(): Promise<number> {
  const {
    cores,
    kernels: [kernels = "none"],
  } = thisMachine("cpu");
  const runtime = await ensureRuntime({ kernels });
  const { call, close } = spawnEngine({
    threads: cores,
    kernels,
    precision: "bf16",
    runtime,
  });
  try {
    return (await call("timeProducts", runtime, kernels)) as number;
  } finally {
    await close();
  }
}
