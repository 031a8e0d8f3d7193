/** The files that the operator has registered for every team. */

import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { show } from "../../data/values.ts";
import type { OptionPath } from "../layers.ts";
import type { Problem } from "../problems.ts";
import { registeredFile } from "../registered.ts";
import { problem, type Registry } from "./registry.ts";

export function pluginProblems(
  name: string,
  path: OptionPath,
  { pluginsFolder }: Registry,
): Problem[] {
  if (registeredFile(pluginsFolder, name)) return [];
  const fault = `is ${show(name)}, which is not a plug-in that the operator has registered. A submitted job cannot bring code: ask for the file to be put in COHORT_PLUGINS_DIR, and give its name within that folder.`;
  return [problem(path, fault)];
}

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
