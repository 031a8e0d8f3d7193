/**
 * One repository in the cache that Python's Hub client also uses:
 *
 *     models--OWNER--NAME/refs/REVISION           the commit that it names
 *                         blobs/CHECKSUM          a file's contents
 *                         snapshots/COMMIT/FILE   a link to a blob
 *                         .no_exist/COMMIT/FILE   the commit has no such file
 */

import { randomUUID } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { pathFromEnvironment, userCacheFolder } from "../setup/cache.ts";
import type { Store } from "../setup/disk.ts";

export const COMMIT = /^[0-9a-f]{40}$/;

export function hubHome(): string {
  return (
    pathFromEnvironment("HF_HOME") ?? join(userCacheFolder(), "huggingface")
  );
}

export class RepoCache {
  readonly store: Store;
  readonly #name: string;

  constructor(repo: string) {
    const folder =
      pathFromEnvironment("HF_HUB_CACHE") ?? join(hubHome(), "hub");
    this.store = { folder, variable: "HF_HUB_CACHE" };
    this.#name = `models--${repo.replace("/", "--")}`;
  }

  snapshot(commit: string): string {
    return this.#path("snapshots", commit);
  }

  blob(checksum: string): string {
    return this.#path("blobs", checksum);
  }

  blobLock(checksum: string): string {
    return join(this.store.folder, ".locks", this.#name, `${checksum}.lock`);
  }

  commitOf(revision: string): string | undefined {
    if (COMMIT.test(revision)) return revision;
    const file = this.#path("refs", revision);
    const commit = existsSync(file) ? readFileSync(file, "utf8").trim() : "";
    return COMMIT.test(commit) ? commit : undefined;
  }

  has(commit: string, name: string): boolean {
    return existsSync(join(this.snapshot(commit), name));
  }

  /** The file is here, or is known not to exist. */
  knows(commit: string, name: string): boolean {
    const absent = this.#path(".no_exist", commit, name);
    return this.has(commit, name) || existsSync(absent);
  }

  recordRevision(revision: string, commit: string): void {
    if (this.commitOf(revision) === commit) return;
    replace(this.#path("refs", revision), (file) =>
      writeFileSync(file, commit),
    );
  }

  recordAbsent(commit: string, name: string): void {
    const marker = this.#path(".no_exist", commit, name);
    replace(marker, (file) => writeFileSync(file, ""));
  }

  recordFile(commit: string, name: string, checksum: string): void {
    const snapshot = this.snapshot(commit);
    replace(join(snapshot, name), (file) => {
      try {
        symlinkSync(relative(snapshot, this.blob(checksum)), file);
      } catch {
        // Some mounted file systems have no symbolic links.
        copyFileSync(this.blob(checksum), file);
      }
    });
  }

  #path(...parts: string[]): string {
    return join(this.store.folder, this.#name, ...parts);
  }
}

function replace(file: string, write: (draft: string) => void): void {
  mkdirSync(dirname(file), { recursive: true });
  const draft = `${file}.${randomUUID()}`;
  write(draft);
  renameSync(draft, file);
}
