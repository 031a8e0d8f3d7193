/** Writes that appear whole or not at all, even if the power fails. */

import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";

/** Marks what is still being written. */
export const PARTIAL = ".partial";
/** Marks a folder while its successor takes its name. */
const REPLACED = ".replaced";

export function writeJson(file: string, value: unknown): void {
  writeFileSync(file + PARTIAL, `${JSON.stringify(value, null, 2)}\n`);
  flush(file + PARTIAL);
  renameSync(file + PARTIAL, file);
  flush(dirname(file));
}

/** Has `fill` write files into a draft, which then becomes `folder`. */
export function writeFolder(
  folder: string,
  fill: (draft: string) => void,
): void {
  const draft = folder + PARTIAL;
  remove(draft);
  mkdirSync(draft, { recursive: true });
  try {
    fill(draft);
    for (const name of readdirSync(draft)) flush(join(draft, name));
    flush(draft);
  } catch (error) {
    remove(draft);
    throw error;
  }
  // A rename cannot replace a folder that has files.
  if (existsSync(folder)) renameSync(folder, folder + REPLACED);
  renameSync(draft, folder);
  flush(dirname(folder));
  remove(folder + REPLACED);
}

/** Removes a folder so that no half of it is ever seen under its name. */
export function removeFolder(folder: string): void {
  renameSync(folder, folder + PARTIAL);
  remove(folder + PARTIAL);
}

/** Undoes the writes in `parent` that a dead process left unfinished. */
export function recover(parent: string): void {
  for (const name of existsSync(parent) ? readdirSync(parent) : []) {
    const path = join(parent, name);
    if (name.endsWith(PARTIAL)) remove(path);
    if (name.endsWith(REPLACED)) {
      const original = path.slice(0, -REPLACED.length);
      if (existsSync(original)) remove(path);
      else renameSync(path, original);
    }
  }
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
