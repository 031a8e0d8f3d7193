/**
 * Clears away the pieces of the runtime that other releases left. Several may share
 * one cache, so a piece goes only when none has started on it for a month.
 */

import { lutimesSync } from "node:fs";
import { lstat, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";

const UNUSED_MS = 30 * 86_400_000;

/** The folder may be one of the user's, with other things in it. */
const PIECE = /^(tensorflow|tfjs|kernels|cuda)(-.+)?-[0-9a-f]{12}(\.node)?$/;

export function markUsed(piece: string): void {
  const now = new Date();
  try {
    lutimesSync(piece, now, now);
  } catch {
    // It is yet to be built, or the runtime is read-only.
  }
}

/** A piece that will not go costs only space, so that is no error. */
export async function prune(root: string, kept: string[]): Promise<void> {
  const names = (await readdir(root)).filter(
    (name) => PIECE.test(name) && !kept.includes(join(root, name)),
  );
  await Promise.allSettled(
    names.map(async (name) => {
      const [piece, draft] = [join(root, name), join(root, "drafts", name)];
      if (Date.now() - (await lstat(piece)).mtimeMs < UNUSED_MS) return;
      // Half a piece must never stand under its name.
      await rename(piece, draft);
      await rm(draft, { recursive: true });
    }),
  );
}
