/** A folder's `SHA256SUMS`, in the form that `sha256sum --check` reads. */

import { createHash } from "node:crypto";
import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { messageOf, OutageError } from "../errors.ts";
import { hasCode } from "./durable.ts";

const SUMS = "SHA256SUMS";

export function writeChecksums(folder: string): void {
  const lines = readdirSync(folder)
    .sort()
    .map((name) => checksumLine(folder, name));
  writeFileSync(join(folder, SUMS), `${lines.join("\n")}\n`);
}

/** What is wrong with the named files, or null if they are as written. */
export function findDamage(folder: string, names: string[]): string | null {
  try {
    const lines = readFileSync(join(folder, SUMS), "utf8").split("\n");
    const changed = names.find(
      (name) => !lines.includes(checksumLine(folder, name)),
    );
    return changed ? `${changed} does not match its checksum` : null;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR")) return messageOf(error);
    // A file that cannot be read now may be whole, and must not be given up.
    throw new OutageError(`Cannot read ${folder} (${messageOf(error)}).`);
  }
}

function checksumLine(folder: string, name: string): string {
  const hash = createHash("sha256");
  const chunk = Buffer.allocUnsafe(2 ** 20);
  const descriptor = openSync(join(folder, name), "r");
  try {
    for (let size = chunk.length; size > 0; ) {
      size = readSync(descriptor, chunk);
      hash.update(chunk.subarray(0, size));
    }
  } finally {
    closeSync(descriptor);
  }
  return `${hash.digest("hex")}  ${name}`;
}
