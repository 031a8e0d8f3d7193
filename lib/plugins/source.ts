/** Why a user's file cannot be loaded, where its name or its bytes show that. */

import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { whyUnreadable } from "../data/lines.ts";

/** `otherwise` names any other kind of file that the caller takes. */
export function moduleFault(path: string, otherwise = ""): string | undefined {
  const fault = fileFault(path);
  if (fault) return fault;
  const ending = extname(path).toLowerCase();
  if (!/^\.[cm]?[jt]s$/.test(ending)) {
    return `it must be a TypeScript or JavaScript file (.ts, .js, .mts, .mjs, .cts or .cjs)${otherwise}.`;
  }
  if (!path.endsWith(ending)) {
    return `Node needs its name to end in ${ending}, in lower case.`;
  }
  // Node would run it, and in silence make U+FFFD of each such letter.
  const line = readFileSync(path, "latin1")
    .split("\n")
    .findIndex((bytes) => !isUtf8(Buffer.from(bytes, "latin1")));
  return line < 0
    ? undefined
    : `line ${line + 1} is not UTF-8. Save the file as UTF-8.`;
}

/** For a file in any language. Python checks the rest of its encoding itself. */
export function fileFault(path: string): string | undefined {
  try {
    // PowerShell's `>` writes this, and neither Node nor Python says so.
    return readFileSync(path).subarray(0, 4).includes(0)
      ? "it is saved as UTF-16. Save the file as UTF-8."
      : undefined;
  } catch (error) {
    return `${whyUnreadable(error)}.`;
  }
}
