/** Starts an engine in its own process, setting the runtime up if need be. */

import { readArchitecture } from "../model/config.ts";
import { ensureRuntime } from "../setup/runtime.ts";
import { connect, type HostCall } from "./connect.ts";
import type {
  Engine,
  EngineOptions,
  EnginePlan,
  EngineUsage,
  Precision,
} from "./engine.ts";
import { choosePlan, thisMachine } from "./plan.ts";
import { type Launch, spawnEngine } from "./process.ts";

export async function startEngine(options: EngineOptions): Promise<Engine> {
  const { folder, precision, onProgress } = options;
  const plan = choosePlan(readArchitecture(folder), options, thisMachine());
  const runtime = await ensureRuntime({ kernels: plan.kernels, onProgress });
  onProgress?.({ task: "Loading the model" });
  const { call, close } = spawnEngine(environment(plan, precision));
  try {
    await call("load", { runtime, folder, precision, plan } satisfies Launch);
  } catch (error) {
    await close();
    throw error;
  }
  const usage = (): Promise<EngineUsage> =>
    call("usage") as Promise<EngineUsage>;
  return connect(call as HostCall, { plan, usage, close });
}

export function environment(
  { threads, kernels }: Pick<EnginePlan, "threads" | "kernels">,
  precision: Precision,
): NodeJS.ProcessEnv {
  const kernelsDoTheWork = kernels !== "none" && precision === "bf16";
  return {
    COHORT_KERNEL_THREADS: String(threads),
    // Two pools would fight over the cores.
    TF_NUM_INTRAOP_THREADS: String(kernelsDoTheWork ? 1 : threads),
    TF_NUM_INTEROP_THREADS: "1",
    TF_ENABLE_ONEDNN_OPTS: "0",
    TF_CPP_MIN_LOG_LEVEL: "2",
    // Activations are freed and allocated again at every step. One heap that is
    // never given back, in huge pages, spares the page faults.
    GLIBC_TUNABLES: [
      "glibc.malloc.arena_max=1",
      "glibc.malloc.mmap_max=0",
      `glibc.malloc.trim_threshold=${2 ** 40}`,
      "glibc.malloc.hugetlb=1",
    ].join(":"),
  };
}
