/** Which of a folder's files make the model, for whoever copies or sends one. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { OPTIONAL_FILES } from "./snapshot.ts";
import { WEIGHTS_FILE, WEIGHTS_INDEX, weightFiles } from "./weights.ts";

/** Those that it is loaded from, and no others, in order of name. */
export function modelFiles(folder: string): string[] {
  const weights = weightFiles(folder);
  return [
    "config.json",
    "tokenizer.json",
    ...OPTIONAL_FILES.filter((name) => existsSync(join(folder, name))),
    ...(weights.includes(WEIGHTS_FILE) ? [] : [WEIGHTS_INDEX]),
    ...weights,
  ].sort();
}
