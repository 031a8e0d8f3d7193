import type { Kernels } from "../../lib/engine/engine.ts";
import { supportedKernels } from "../../lib/setup/processor.ts";

/** `npm run test:gpu` puts the GPU's programs and libraries in the CPU's place. */
export const TESTED_KERNELS: Kernels[] =
  process.env.COHORT_TEST_KERNELS === "gpu" ? ["gpu"] : supportedKernels();
