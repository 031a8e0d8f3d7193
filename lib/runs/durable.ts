/** Writes that appear whole or not at all, even if the power fails. */

import {
  closeSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { open, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";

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

/** Without holding the thread, so that a later `flush` has nothing to wait for. */
export async function flushFiles(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const file = await open(join(folder, name), "r");
    await file.sync().finally(() => file.close());
  }
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | null)?.code ?? "");
}
