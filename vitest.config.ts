import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Under a bare `vitest`, each test builds only the runtime that it needs.
    globalSetup:
      process.env.npm_lifecycle_event === "test" ? "test/global-setup.ts" : [],
    // Most files keep one core busy, and a few start several engines.
    maxWorkers: 2,
    // The tests hold the CPU's results to the bit, also on a machine with a GPU.
    env: { COHORT_DEVICE: "cpu" },
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
