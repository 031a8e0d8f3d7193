/** The rewards that recipes bring, by the name that a job gives as `function`. */

import type { RecipeRewards } from "../lib/rewards/define.ts";

export const RECIPE_REWARDS: RecipeRewards = {
  gsm8k: async () => (await import("./gsm8k/reward.ts")).scoreTaggedAnswer,
  arithmetic: async () =>
    (await import("./arithmetic/reward.ts")).scoreLastInteger,
  "dapo-format": async () =>
    (await import("./dapo-math/rewards.ts")).scoreFormat,
  "dapo-tags": async () => (await import("./dapo-math/rewards.ts")).scoreTags,
  "dapo-answer": async () =>
    (await import("./dapo-math/rewards.ts")).scoreAnswer,
  "dapo-number": async () =>
    (await import("./dapo-math/rewards.ts")).scoreNumber,
  negotiation: async () => (await import("./negotiation/reward.ts")).scoreMove,
};
