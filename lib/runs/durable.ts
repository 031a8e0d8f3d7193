/** Writes that appear whole or not at all, even if the power fails. */

import {
  closeSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";

/** Marks what is still being written. */
export const PARTIAL = ".partial";

export function writeJson(file: string, value: unknown): void {
  writeFileSync(file + PARTIAL, `${JSON.stringify(value, null, 2)}\n`);
  flush(file + PARTIAL);
  renameSync(file + PARTIAL, file);
  flush(dirname(file));
}

export function flush(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | null)?.code ?? "");
}
