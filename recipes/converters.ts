/** The recipes' converters, by the name that a source's `convert` gives. */

import type { Converter, Lazy } from "../lib/data/define.ts";

export const CONVERTERS: Lazy<Converter> = {};
