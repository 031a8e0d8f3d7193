/** Finds the files that ship beside the code, from the source or from `dist`. */

import { existsSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(import.meta.url);
const codeRoot = dirname(dirname(here));

/** The folder that holds `package.json`, `native/` and `recipes/`. */
export const packageRoot: string = existsSync(join(codeRoot, "package.json"))
  ? codeRoot
  : dirname(codeRoot);

/** Node's arguments to run one of our modules, such as `lib/engine/main`. */
export function nodeArguments(module: string): string[] {
  const file = join(codeRoot, module + extname(here));
  return file.endsWith(".ts")
    ? ["--import", import.meta.resolve("tsx"), file]
    : [file];
}
