/**
 * Brings the files of a Hub model that Cohort reads into the cache. The weights
 * come last, so a model is refused before the long download, and a snapshot that
 * has its weights lacks nothing else.
 */

import { existsSync } from "node:fs";
import { sum } from "../arrays.ts";
import { InputError, OutageError } from "../errors.ts";
import type { OnProgress } from "../progress.ts";
import { requireSpace, writingTo } from "../setup/disk.ts";
import { bytesKept, download } from "../setup/download.ts";
import { NetworkError, type Patience } from "../setup/http.ts";
import { withLock } from "../setup/lock.ts";
import { readArchitecture } from "./config.ts";
import { describeFile, hubToken, type RemoteFile } from "./hub.ts";
import type { RepoCache } from "./hub-cache.ts";
import {
  noSafetensors,
  shardNames,
  WEIGHTS_FILE,
  WEIGHTS_INDEX,
} from "./weights.ts";

export const OPTIONAL_FILES = [
  "generation_config.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "chat_template.jinja",
];

export interface Transfer {
  repo: string;
  cache: RepoCache;
  onProgress: OnProgress;
  patience: Patience;
}

/** Runs work that asks the Hub and writes to the cache, and words its outages. */
export async function transferring<Result>(
  { repo, cache }: Transfer,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await writingTo(cache.store, work);
  } catch (error) {
    if (!(error instanceof NetworkError)) throw error;
    throw new OutageError(
      `Cannot download ${repo}: ${error.message}. Check the network (and HF_ENDPOINT or HTTPS_PROXY, if set), then run again: the download goes on where it stopped.`,
    );
  }
}

/** Gives the commit that the revision names now. */
export async function downloadSnapshot(
  transfer: Transfer,
  revision: string,
  withWeights = true,
): Promise<string> {
  const { repo, cache, patience } = transfer;
  const config = await describeFile(repo, revision, "config.json", patience);
  if (!config) {
    throw new InputError(
      `${repo} is neither a folder here nor a Hub model with a config.json at revision "${revision}". Check the spelling, and name a model in the transformers format, not a GGUF file or an adapter.`,
    );
  }
  const { commit } = config;
  await fetchFile(transfer, config);
  readArchitecture(cache.snapshot(commit), repo);

  const missing = await missingWeights(transfer, commit);
  const weights = withWeights ? missing : [];
  if (!(await ensureFile(transfer, commit, "tokenizer.json"))) {
    throw noTokenizer(repo);
  }
  await downloadOptionalFiles(transfer, commit);
  const bytes = weights.map(
    ({ size, checksum }) => size - bytesKept(cache.blob(checksum)),
  );
  requireSpace(cache.store, sum(bytes), repo);
  for (const file of weights) await fetchFile(transfer, file);
  cache.recordRevision(revision, commit);
  return commit;
}

export async function downloadOptionalFiles(
  transfer: Transfer,
  commit: string,
): Promise<void> {
  for (const name of OPTIONAL_FILES) {
    if (transfer.cache.knows(commit, name)) continue;
    if (!(await ensureFile(transfer, commit, name))) {
      transfer.cache.recordAbsent(commit, name);
    }
  }
}

export function noTokenizer(model: string): InputError {
  return new InputError(
    `${model} has no tokenizer.json. Load its tokenizer in transformers and call save_pretrained on the model's folder to make one.`,
  );
}

async function missingWeights(
  transfer: Transfer,
  commit: string,
): Promise<RemoteFile[]> {
  const { repo, cache, patience } = transfer;
  const whole = await describeFile(repo, commit, WEIGHTS_FILE, patience);
  if (whole) return cache.has(commit, WEIGHTS_FILE) ? [] : [whole];
  if (!(await ensureFile(transfer, commit, WEIGHTS_INDEX))) {
    throw noSafetensors(repo);
  }
  const shards: RemoteFile[] = [];
  for (const name of shardNames(cache.snapshot(commit))) {
    if (cache.has(commit, name)) continue;
    const shard = await describeFile(repo, commit, name, patience);
    if (!shard) {
      throw new InputError(`${repo} lacks ${name}, which its index names.`);
    }
    shards.push(shard);
  }
  return shards;
}

/** False if the commit has no such file. */
export async function ensureFile(
  transfer: Transfer,
  commit: string,
  name: string,
): Promise<boolean> {
  const { repo, cache, patience } = transfer;
  if (cache.has(commit, name)) return true;
  const file = await describeFile(repo, commit, name, patience);
  if (file) await fetchFile(transfer, file);
  return file !== null;
}

async function fetchFile(
  { cache, onProgress, patience }: Transfer,
  { name, url, commit, checksum }: RemoteFile,
): Promise<void> {
  const file = cache.blob(checksum);
  const job = { url, file, name, checksum, onProgress, patience };
  await withLock(
    cache.blobLock(checksum),
    async () => {
      if (!existsSync(file)) await download({ ...job, token: hubToken() });
      cache.recordFile(commit, name, checksum);
    },
    () => onProgress({ task: `Waiting for another download of ${name}` }),
  );
}
