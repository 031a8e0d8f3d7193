/** The environments that `environment: { type: recipe, name: NAME }` can name. */

import type { RecipeEnvironment } from "../lib/environments/recipe.ts";

export const ENVIRONMENTS: Record<string, RecipeEnvironment> = {};
