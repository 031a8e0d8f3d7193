/** The rewards that recipes bring, by the name that a job gives as `function`. */

import type { RecipeRewards } from "../lib/rewards/define.ts";

export const RECIPE_REWARDS: RecipeRewards = {};
