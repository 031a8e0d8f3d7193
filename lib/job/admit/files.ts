/** The files that the operator has registered for every team. */

import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { registeredFile } from "../registered.ts";
import type { Registry } from "./registry.ts";

/** Null if there is no such file, or it is not every team's to read. */
export function sharedFile(
  name: string,
  { dataFolder, filesFolder }: Registry,
): string | null {
  const path = registeredFile(filesFolder, name);
  // The run store may lie inside that folder, and holds other teams' files.
  return path && !inRunStore(path, dataFolder) ? path : null;
}

function inRunStore(realPath: string, dataFolder: string): boolean {
  return ["jobs", "datasets"]
    .map((name) => join(dataFolder, name))
    .some(
      (top) => existsSync(top) && realPath.startsWith(realpathSync(top) + sep),
    );
}
