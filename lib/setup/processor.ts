/** Which builds of our CPU kernels this processor can run. */

import { readFileSync } from "node:fs";
import type { CpuKernels } from "../engine/engine.ts";

const AVX2 = ["avx2", "fma"];
const AVX512 = ["avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512_bf16"];

/** What each build needs, as Linux names the features. Best first. */
export const KERNEL_FEATURES: Record<CpuKernels, string[]> = {
  amx: [...AVX2, ...AVX512, "amx_tile", "amx_bf16"],
  avx512: [...AVX2, ...AVX512],
  avx2: AVX2,
  none: [],
};

/** Best first, and always ending in `none`. */
export function supportedKernels(
  cpuinfo: string = readCpuinfo(),
): CpuKernels[] {
  const features = new Set(/^flags\s*:(.*)$/m.exec(cpuinfo)?.[1]?.split(" "));
  return (Object.keys(KERNEL_FEATURES) as CpuKernels[]).filter((kernels) =>
    KERNEL_FEATURES[kernels].every((feature) => features.has(feature)),
  );
}

function readCpuinfo(): string {
  return process.platform === "linux"
    ? readFileSync("/proc/cpuinfo", "utf8")
    : "";
}
