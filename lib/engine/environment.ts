/** The settings that TensorFlow, the kernels and malloc read as the engine starts. */

import { totalmem } from "node:os";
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
    // Activations are freed and allocated again all the time. This allocator
    // keeps its memory, where malloc would fault it in anew, or fragment.
    TF_CPU_ALLOCATOR_USE_BFC: "true",
    TF_CPU_BFC_MEM_LIMIT_IN_MB: String(Math.floor(totalmem() / 2 ** 20)),
    // Huge pages for that memory, and any other large block given back at once.
    GLIBC_TUNABLES: "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=131072",
  };
}
