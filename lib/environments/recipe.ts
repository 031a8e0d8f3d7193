/** What a recipe puts in `recipes/environments.ts`. It runs in the worker's process. */

import type { z } from "zod";
import type { Environment } from "./define.ts";

export interface RecipeEnvironment<Options = unknown> {
  /** Checks `environment.options` with the rest of the job, so it must be light. */
  options: z.ZodType<Options>;
  /** The environment serves many episodes at once, and is then closed. */
  open(options: Options): Promise<Environment & { close?(): Promise<void> }>;
}
