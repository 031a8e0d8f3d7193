/** Node's module hooks for a plug-in's process, registered by `import.ts`. */

import type { ResolveHook } from "node:module";
import { extname } from "node:path";

/** In a plug-in, this name gives `exports.ts`. */
export const PACKAGE = "cohort-rl";
export const PACKAGE_URL: string = new URL(
  `./exports${extname(import.meta.url)}`,
  import.meta.url,
).href;

/** Ends the URL of a file that is to be read as ESM, whatever its folder says. */
export const AS_ESM = "?esm";

export const resolve: ResolveHook = async (specifier, context, next) => {
  const found = await next(
    specifier === PACKAGE ? PACKAGE_URL : specifier,
    context,
  );
  return specifier.endsWith(AS_ESM) ? { ...found, format: "module" } : found;
};
