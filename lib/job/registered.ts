/** Finds a file that the operator has registered by putting it in a folder. */

import { realpathSync, statSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";

/**
 * The real path of the file that `name` names within `folder`, or null if there is
 * none. Links may lead anywhere inside the folder, as those of a Kubernetes volume
 * do, but not out of it.
 */
export function registeredFile(
  folder: string | null,
  name: string,
): string | null {
  if (!folder || isAbsolute(name) || name.split(sep).includes("..")) {
    return null;
  }
  try {
    const inside = join(realpathSync(folder), sep);
    const file = realpathSync(join(inside, name));
    return file.startsWith(inside) && statSync(file).isFile() ? file : null;
  } catch {
    return null;
  }
}
