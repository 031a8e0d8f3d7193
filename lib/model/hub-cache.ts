/**
 * One repository in the cache that Python's Hub client also uses:
 *
 *     models--OWNER--NAME/refs/REVISION           the commit that it names
 *                         blobs/CHECKSUM          a file's contents
 *                         snapshots/COMMIT/FILE   a link to a blob
 *                         .no_exist/COMMIT/FILE   the commit has no such file
 *                         .cohort/COMMIT.json     a data set's paths (ours alone)
 *
 * A data set's folder is `datasets--OWNER--NAME`.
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

/** Before a data set's id, in the Hub's URLs and as a `repo` here. */
export const DATASETS = "datasets/";

export const COMMIT = /^[0-9a-f]{40}$/;

export function isDataset(repo: string): boolean {
  return repo.startsWith(DATASETS);
}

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
    this.#name = (isDataset(repo) ? repo : `models/${repo}`).replaceAll(
      "/",
      "--",
    );
  }

  snapshot(commit: string): string {
    return this.#path("snapshots", commit);
  }

  blob(checksum: string): string {
    return this.#path("blobs", checksum);
  }

  listing(commit: string): string {
    return this.#path(".cohort", `${commit}.json`);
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

  recordListing(commit: string, listing: object): void {
    const text = JSON.stringify(listing);
    replace(this.listing(commit), (file) => writeFileSync(file, text));
  }

  recordAbsent(commit: string, name: string): void {
    const marker = this.#path(".no_exist", commit, name);
    replace(marker, (file) => writeFileSync(file, ""));
  }

  recordFile(commit: string, name: string, checksum: string): void {
    replace(join(this.snapshot(commit), name), (file) => {
      try {
        symlinkSync(relative(dirname(file), this.blob(checksum)), file);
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
