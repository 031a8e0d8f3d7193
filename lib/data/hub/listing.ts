/** A Hub set's commit and the paths of its files, from the Hub or from the cache. */

import { existsSync } from "node:fs";
import { z } from "zod";
import { InputError, OutageError } from "../../errors.ts";
import { askHub, hubIsOffline } from "../../model/hub.ts";
import { COMMIT } from "../../model/hub-cache.ts";
import { readJsonFile } from "../../model/json-file.ts";
import type { Transfer } from "../../model/snapshot.ts";
import { NetworkError } from "../../setup/http.ts";

const LISTING_FORMAT = 1;
const MAX_ENTRIES = 200_000;

const infoSchema = z.object({ sha: z.string().regex(COMMIT) });
const pageSchema = z.array(z.object({ type: z.string(), path: z.string() }));
const listingSchema = z.object({
  format: z.literal(LISTING_FORMAT),
  paths: z.array(z.string()),
});

/** A branch may have moved, so the Hub is asked even if the cache knows it. */
export async function commitOf(
  { repo, cache, patience }: Transfer,
  revision: string,
  onNotice: (message: string) => void,
): Promise<string> {
  const cached = cache.commitOf(revision);
  if (cached && (cached === revision || hubIsOffline())) return cached;
  requireOnline({ repo, cache });
  try {
    const route = `revision/${encodeURIComponent(revision)}`;
    const { value } = await askHub(repo, revision, route, infoSchema, patience);
    cache.recordRevision(revision, value.sha);
    return value.sha;
  } catch (error) {
    if (!cached || !(error instanceof NetworkError)) throw error;
    onNotice(`Using the cached copy of ${repo}, since ${error.message}.`);
    return cached;
  }
}

export async function pathsAt(
  { repo, cache, patience }: Transfer,
  commit: string,
): Promise<string[]> {
  const file = cache.listing(commit);
  if (existsSync(file)) return readJsonFile(file, listingSchema).paths;
  requireOnline({ repo, cache });
  const paths: string[] = [];
  let entries = 0;
  for (let query: string | null = "?recursive=true"; query !== null; ) {
    const route: string = `tree/${commit}${query}`;
    const page = await askHub(repo, commit, route, pageSchema, patience);
    entries += page.value.length || 1000;
    if (entries > MAX_ENTRIES) {
      throw new InputError(
        `${repo} has more files than the limit of ${MAX_ENTRIES.toLocaleString("en")}. Download some of them and name those.`,
      );
    }
    for (const { type, path } of page.value) {
      // A path becomes one in the cache.
      if (type === "file" && !/(^|\/)\.{0,2}(\/|$)/.test(path))
        paths.push(path);
    }
    query = page.nextQuery;
  }
  cache.recordListing(commit, { format: LISTING_FORMAT, paths });
  return paths;
}

export function requireOnline({
  repo,
  cache,
}: Pick<Transfer, "repo" | "cache">): void {
  if (!hubIsOffline()) return;
  throw new OutageError(
    `${repo} is not whole in ${cache.store.folder}, and HF_HUB_OFFLINE is set. Unset it to download the set.`,
  );
}
