/** The recipes' generators, by the name that a job's source gives. */

import type { Lazy, RowGenerator } from "../lib/data/define.ts";

export const GENERATORS: Lazy<RowGenerator> = {};
