/** The settings that TensorFlow, CUDA, the kernels and malloc read as the engine starts. */

import { totalmem } from "node:os";
import { cudaEnvironment } from "../setup/cuda.ts";
import type { Gpu } from "../setup/nvidia.ts";
import type { Runtime } from "../setup/runtime.ts";
import { type EnginePlan, isAllNative, type Precision } from "./options.ts";

export interface ProcessSetting
  extends Pick<EnginePlan, "threads" | "kernels"> {
  precision: Precision;
  runtime: Runtime;
  /** Without one, the process sees none. */
  gpu?: Gpu;
}

export function engineEnvironment(setting: ProcessSetting): NodeJS.ProcessEnv {
  const { gpu, runtime } = setting;
  return gpu && runtime.cuda
    ? { ...cudaEnvironment(runtime.cuda), ...gpuEnvironment(gpu, setting) }
    : cpuEnvironment(setting);
}

function gpuEnvironment(
  { uuid, reservedBytes = 0 }: Gpu,
  { threads }: ProcessSetting,
): NodeJS.ProcessEnv {
  return {
    // The binding takes the last GPU that it sees. CUDA's numbers are not nvidia-smi's.
    CUDA_VISIBLE_DEVICES: uuid,
    // Or the first engine would take all the memory, and leave a second none.
    TF_FORCE_GPU_ALLOW_GROWTH: "true",
    // It replaces TensorFlow's own margin, which is up to about this large.
    ...(reservedBytes > 2 ** 30 && {
      TF_DEVICE_MIN_SYS_MEMORY_IN_MB: String(
        Math.ceil(reservedBytes / 2 ** 20),
      ),
    }),
    TF_NUM_INTRAOP_THREADS: String(threads),
    TF_ENABLE_ONEDNN_OPTS: "0",
    // Only its warnings say why TensorFlow passed a GPU over.
    TF_CPP_MIN_LOG_LEVEL: "1",
    // On a GPU newer than TensorFlow, the driver compiles its kernels. Keep them all.
    CUDA_CACHE_MAXSIZE: process.env.CUDA_CACHE_MAXSIZE ?? String(2 ** 32 - 1),
  };
}

function cpuEnvironment({
  threads,
  kernels,
  precision,
}: ProcessSetting): NodeJS.ProcessEnv {
  return {
    CUDA_VISIBLE_DEVICES: "-1",
    COHORT_KERNEL_THREADS: String(threads),
    // Two pools would fight over the cores.
    TF_NUM_INTRAOP_THREADS: String(
      isAllNative(kernels, precision) ? 1 : threads,
    ),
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
