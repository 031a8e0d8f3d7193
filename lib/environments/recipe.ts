/** What a recipe puts in `recipes/environments.ts`. It runs in the worker's process. */

import type { z } from "zod";
import type { OptionPath } from "../job/layers.ts";
import type { ServerReference } from "../job/sections/servers.ts";
import type { Servers } from "../servers/registry.ts";
import type { Environment } from "./define.ts";

/** Something that an option names, and that a cluster's operator must admit. */
export type Need = { path: OptionPath } & (
  | { model: string }
  | { server: ServerReference }
);

export interface RecipeEnvironment<Options = unknown> {
  /** Checks `environment.options` with the rest of the job, so it must be light. */
  options: z.ZodType<Options>;
  needs?(options: Options): Need[];
  /** Whether it runs programs, so that a job without a sandbox stops at once. */
  sandboxed?: boolean;
  /** The environment serves many episodes at once, and is then closed. */
  open(
    options: Options,
    servers: Servers,
  ): Promise<Environment & { close?(): Promise<void> }>;
}
