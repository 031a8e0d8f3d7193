/** The folder that an export goes to, which gets all of its files or none. */

import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { InputError } from "../errors.ts";
import { flushFiles, PARTIAL, remove } from "../runs/durable.ts";
import { requireSpace, writingTo } from "../setup/disk.ts";

export interface WrittenFile {
  name: string;
  bytes: number;
}

/** What a killed export left does not count. */
export function requireEmpty(out: string): void {
  if (!existsSync(out)) return;
  const isFolder = statSync(out).isDirectory();
  if (isFolder && readdirSync(out).every((name) => name === PARTIAL)) return;
  throw new InputError(
    `${out} ${isFolder ? "is not empty" : "is a file"}. Give --out a new or empty folder.`,
  );
}

/** The draft is inside `out`, which may be a mount point or the working folder. */
export function fill(
  out: string,
  bytes: number,
  write: (draft: string) => Promise<void>,
): Promise<WrittenFile[]> {
  const store = { folder: out, variable: "--out" };
  return writingTo(store, async () => {
    const draft = join(out, PARTIAL);
    const made = mkdirSync(out, { recursive: true });
    try {
      remove(draft);
      requireSpace(store, bytes, "The export");
      mkdirSync(draft);
      await write(draft);
      await flushFiles(draft);
      return readdirSync(draft)
        .sort()
        .map((name) => {
          renameSync(join(draft, name), join(out, name));
          return { name, bytes: statSync(join(out, name)).size };
        });
    } finally {
      remove(draft);
      if (made && readdirSync(out).length === 0) remove(out);
    }
  });
}
