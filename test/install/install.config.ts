/** `npm run test:install`. It needs the network, and takes too long for `npm test`. */

import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/install/install.check.ts"],
    reporters: "verbose",
    env: { COHORT_DEVICE: "cpu" },
    hookTimeout: 1_800_000,
    testTimeout: 1_800_000,
  },
});
