/** The environments that `environment: { type: recipe, name: NAME }` can name. */

import { z } from "zod";
import type { RecipeEnvironment } from "../lib/environments/recipe.ts";
import {
  type SearchOptions,
  searchNeeds,
  searchOptions,
} from "./stop-or-continue/options.ts";

const stopOrContinue: RecipeEnvironment<SearchOptions> = {
  options: searchOptions,
  needs: searchNeeds,
  sandboxed: true,
  async open(options, servers) {
    const { openSearch } = await import("./stop-or-continue/search.ts");
    return openSearch(options, servers);
  },
};

export const ENVIRONMENTS: Record<string, RecipeEnvironment> = {
  negotiation: {
    options: z.strictObject({}),
    open: async () => (await import("./negotiation/game.ts")).game,
  },
  "stop-or-continue": stopOrContinue,
};
