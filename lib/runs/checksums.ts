/** A folder's `SHA256SUMS`, in the form that `sha256sum --check` reads. */

import { createHash } from "node:crypto";
import {
  closeSync,
  createReadStream,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Checksums } from "../engine/engine.ts";
import { messageOf, OutageError } from "../errors.ts";
import { hasCode } from "./durable.ts";

const SUMS = "SHA256SUMS";
const CHUNK_BYTES = 2 ** 20;

/** Files that are `known` are not read. */
export function writeChecksums(folder: string, known: Checksums = {}): void {
  const lines = readdirSync(folder)
    .sort()
    .map((name) => `${known[name] ?? hashOf(folder, name)}  ${name}\n`);
  writeFileSync(join(folder, SUMS), lines.join(""));
}

export async function hashFiles(folder: string): Promise<Checksums> {
  const checksums: Checksums = {};
  for (const name of listed(folder).keys()) {
    const hash = createHash("sha256");
    const file = createReadStream(join(folder, name), {
      highWaterMark: CHUNK_BYTES,
    });
    for await (const chunk of file) hash.update(chunk);
    checksums[name] = hash.digest("hex");
  }
  return checksums;
}

/** What is wrong with the listed and `required` files, or null if they are as written. */
export function findDamage(
  folder: string,
  required: string[],
  known: Checksums = {},
): string | null {
  try {
    const written = listed(folder);
    const changed = [...new Set([...required, ...written.keys()])].find(
      (name) => written.get(name) !== (known[name] ?? hashOf(folder, name)),
    );
    return changed ? `${changed} does not match its checksum` : null;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR")) return messageOf(error);
    // A file that cannot be read now may be whole, and must not be given up.
    throw new OutageError(`Cannot read ${folder} (${messageOf(error)}).`);
  }
}

/** A line that is not a checksum stands for a file that is not there. */
function listed(folder: string): Map<string, string> {
  const lines = readFileSync(join(folder, SUMS), "utf8").split("\n");
  return new Map(
    lines.filter(Boolean).map((line) => {
      const [, checksum = "", name = "a-damaged-line"] =
        /^(\w{64}) {2}([\w.-]+)$/.exec(line) ?? [];
      return [name, checksum];
    }),
  );
}

function hashOf(folder: string, name: string): string {
  const hash = createHash("sha256");
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  const descriptor = openSync(join(folder, name), "r");
  try {
    for (let size = chunk.length; size > 0; ) {
      size = readSync(descriptor, chunk);
      hash.update(chunk.subarray(0, size));
    }
  } finally {
    closeSync(descriptor);
  }
  return hash.digest("hex");
}
