/** A folder's `SHA256SUMS`, in the form that `sha256sum --check` reads. */

import { createHash } from "node:crypto";
import {
  closeSync,
  createReadStream,
  openSync,
  readdirSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Checksums } from "../engine/engine.ts";
import { isSystemError, messageOf, OutageError } from "../errors.ts";
import { withFile } from "../open-file.ts";
import { hasCode } from "./durable.ts";

const SUMS = "SHA256SUMS";
const CHUNK_BYTES = 2 ** 20;
const LINE = /^([0-9a-f]{64}) {2}(\w[\w.-]{0,200})\n$/;

/** Files that are `known` are not read. */
export function writeChecksums(folder: string, known: Checksums = {}): void {
  const lines = readdirSync(folder)
    .sort()
    .map((name) => `${known[name] ?? hashOf(folder, name)}  ${name}\n`);
  writeFileSync(join(folder, SUMS), lines.join(""));
}

export async function hashFiles(folder: string): Promise<Checksums> {
  const checksums: Checksums = {};
  for (const name of listed(folder)?.keys() ?? []) {
    const hash = createHash("sha256");
    const file = createReadStream(join(folder, name), {
      highWaterMark: CHUNK_BYTES,
    });
    for await (const chunk of file) hash.update(chunk);
    checksums[name] = hash.digest("hex");
  }
  return checksums;
}

/**
 * What is wrong, or null if all is as written. Once the listed files can be
 * trusted, `required` says which must be among them.
 */
export function findDamage(
  folder: string,
  known: Checksums,
  required: (listed: string[]) => string[],
): string | null {
  try {
    const written = listed(folder);
    if (!written) return `${SUMS} is not a whole list of checksums`;
    const names = [...written.keys()];
    const changed = names.find(
      (name) => written.get(name) !== (known[name] ?? hashOf(folder, name)),
    );
    if (changed) return `${changed} does not match its checksum`;
    const lacking = required(names).find((name) => !written.has(name));
    return lacking ? `${SUMS} does not list ${lacking}` : null;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    if (hasCode(error, "ENOENT", "ENOTDIR", "EISDIR")) return messageOf(error);
    // A file that cannot be read now may be whole, and must not be given up.
    throw new OutageError(`Cannot read ${folder} (${messageOf(error)}).`);
  }
}

/** Null if any of it is not as `writeChecksums` writes it. */
function listed(folder: string): Map<string, string> | null {
  const list = withFile(join(folder, SUMS), ({ size, read }) =>
    read(0, Math.min(size, CHUNK_BYTES)),
  );
  const checksums = new Map<string, string>();
  for (const line of list.toString().split(/(?<=\n)/)) {
    const [, checksum, name] = LINE.exec(line) ?? [];
    if (!checksum || !name || checksums.has(name)) return null;
    checksums.set(name, checksum);
  }
  return checksums;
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
