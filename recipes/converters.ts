/** The recipes' converters, by the name that a source's `convert` gives. */

import type { Converter, Lazy } from "../lib/data/define.ts";

export const CONVERTERS: Lazy<Converter> = {
  gsm8k: async () => (await import("./gsm8k/data.ts")).asProblem,
  "gsm8k-sft": async () => (await import("./gsm8k/data.ts")).asDemonstration,
  "dapo-math": async () => (await import("./dapo-math/data.ts")).asProblem,
  "dapo-sft": async () => (await import("./dapo-math/data.ts")).asDemonstration,
};
