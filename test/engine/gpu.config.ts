/** `npm run test:gpu`: the parity tests, on the GPU's programs and libraries, on the CPU. */

import { defineConfig } from "vitest/config";
import usual from "../../vitest.config.ts";

export default defineConfig({
  test: {
    ...usual.test,
    include: [
      "test/engine/{all-weights,draw,dropout,gpu,invariance,logits,primitives,sampler,training}.test.ts",
      "test/oracle/{families,gradients,nf4,optimizers,smollm2,training}.test.ts",
    ],
    env: { COHORT_DEVICE: "cpu", COHORT_TEST_KERNELS: "gpu" },
    // The first to start an engine installs the libraries.
    hookTimeout: 1_200_000,
    testTimeout: 1_200_000,
  },
});
