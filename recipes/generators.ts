/** The recipes' generators, by the name that a job's source gives. */

import type { Lazy, RowGenerator } from "../lib/data/define.ts";

export const GENERATORS: Lazy<RowGenerator> = {
  sums: async () => (await import("./gsm8k/data.ts")).sums,
  arithmetic: async () => (await import("./arithmetic/problems.ts")).problems,
  negotiation: async () => (await import("./negotiation/states.ts")).states,
  "gsm8k-warm-up": async () => (await import("./warm-up.ts")).taggedAnswers,
  "dapo-warm-up": async () => (await import("./warm-up.ts")).workedSolutions,
  "negotiation-warm-up": async () =>
    (await import("./negotiation/states.ts")).warmUp,
  "stop-or-continue-warm-up": async () =>
    (await import("./stop-or-continue/decisions.ts")).decisions,
};
