/** Turns a disk that is full, or not ours to write, into advice. */

import { mkdirSync, statfsSync } from "node:fs";
import { messageOf, OutageError } from "../errors.ts";
import { size } from "../figures.ts";

/** A cache folder, with the variable that moves it. */
export interface Store {
  folder: string;
  variable: string;
}

/** Fails before the work starts if `bytes` will not fit. */
export function requireSpace(store: Store, bytes: number, what: string): void {
  mkdirSync(store.folder, { recursive: true });
  const { bavail, bsize, blocks } = statfsSync(store.folder);
  // Some network file systems report no size at all.
  if (blocks === 0 || bavail * bsize >= bytes) return;
  throw new OutageError(
    `${what} needs ${size(bytes)} in ${store.folder}, but only ${size(bavail * bsize)} is free. ${makeRoom(store)}`,
  );
}

/** Runs work that writes to the store, and explains the disk's refusals. */
export async function writingTo<T>(
  store: Store,
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // The compiler, npm and pip report a full disk only in their output.
    if (/ENOSPC|EDQUOT|No space left|quota exceeded/.test(messageOf(error))) {
      throw new OutageError(
        `The disk filled up while writing to ${store.folder}. ${makeRoom(store)}`,
      );
    }
    if (/^(EACCES|EPERM|EROFS|ENOTDIR|EEXIST):/.test(messageOf(error))) {
      throw new OutageError(
        `Cannot write to ${store.folder} (${messageOf(error)}). Set ${store.variable} to a folder that you can write to.`,
      );
    }
    throw error;
  }
}

function makeRoom({ variable }: Store): string {
  return `Free some space, or set ${variable} to a folder on a larger disk, and run again.`;
}
