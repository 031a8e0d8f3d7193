import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Under a bare `vitest`, each test builds only the runtime that it needs.
    globalSetup:
      process.env.npm_lifecycle_event === "test" ? "test/global-setup.ts" : [],
    // An engine takes every core, so files run one after another.
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
