/** The settings that TensorFlow, the kernels and malloc read as the engine starts. */

import type { EnginePlan, Precision } from "./engine.ts";

export function engineEnvironment(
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
