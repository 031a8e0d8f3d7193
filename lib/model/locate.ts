/**
 * From a model's name to a folder that Cohort can load. A Hub model that is in the
 * cache is used as it is, with no network: its branch does not move between runs.
 */

import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { CohortError, InputError, messageOf, OutageError } from "../errors.ts";
import type { OnProgress } from "../progress.ts";
import { writingTo } from "../setup/disk.ts";
import { PATIENCE, type Patience } from "../setup/http.ts";
import { readArchitecture } from "./config.ts";
import { hubIsOffline } from "./hub.ts";
import { RepoCache } from "./hub-cache.ts";
import { ADAPTER_CONFIG } from "./peft.ts";
import {
  downloadOptionalFiles,
  downloadSnapshot,
  noTokenizer,
  OPTIONAL_FILES,
  type Transfer,
  transferring,
} from "./snapshot.ts";
import {
  shardNames,
  WEIGHTS_FILE,
  WEIGHTS_INDEX,
  weightFiles,
} from "./weights.ts";

interface LocatedModel {
  folder: string;
  /** The Hub's commit, or null for a folder. */
  revision: string | null;
}

export interface LocateOptions {
  /** A branch, tag or commit. The default is `main`. */
  revision?: string | null;
  onProgress?: OnProgress;
  patience?: Patience;
  /** False downloads all but the weights, which is enough to check a job. */
  weights?: boolean;
}

export const HUB_ID = /^(\w[\w.-]*\/)?\w[\w.-]*$/;
/** No part starts with a dot, so it stays inside the cache's `refs/`. */
export const REVISION = /^[^./\\\s][^/\\\s]*(\/[^./\\\s][^/\\\s]*)*$/;

/**
 * A name with the form of a Hub id is one, whatever the working directory holds,
 * so a submitted job cannot reach a folder by it. Any other name is a folder.
 */
export async function locateModel(
  name: string,
  {
    revision,
    onProgress = () => {},
    patience = PATIENCE,
    weights = true,
  }: LocateOptions = {},
): Promise<LocatedModel> {
  if (!HUB_ID.test(name)) {
    checkFolder(name);
    if (revision) {
      throw new InputError(
        `${name} is a folder, so it has no revision "${revision}". Remove model.revision.`,
      );
    }
    return { folder: resolve(name), revision: null };
  }
  if (revision && !REVISION.test(revision)) {
    throw new InputError(`"${revision}" is not a branch, tag or commit.`);
  }
  const cache = new RepoCache(name);
  const transfer = { repo: name, cache, onProgress, patience };
  const commit = await ensureSnapshot(transfer, revision || "main", weights);
  return { folder: cache.snapshot(commit), revision: commit };
}

function checkFolder(folder: string): void {
  if (!existsSync(folder)) {
    throw new InputError(
      `There is no folder "${folder}". A model is a folder, or a Hub id such as HuggingFaceTB/SmolLM2-135M-Instruct.`,
    );
  }
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (!has("config.json")) {
    const reason = statSync(folder).isFile()
      ? "is a file"
      : has(ADAPTER_CONFIG)
        ? "holds an adapter, not a model"
        : "has no config.json";
    throw new InputError(
      `${folder} ${reason}. Name a folder with config.json, tokenizer.json and safetensors weights.`,
    );
  }
  readArchitecture(folder);
  weightFiles(folder);
  if (!has("tokenizer.json")) throw noTokenizer(folder);
}

async function ensureSnapshot(
  transfer: Transfer,
  revision: string,
  withWeights: boolean,
): Promise<string> {
  const { repo, cache } = transfer;
  const cached = cache.commitOf(revision);
  if (cached && isLoadable(cache, cached)) {
    readArchitecture(cache.snapshot(cached), repo);
    await settleOptionalFiles(transfer, cached);
    return cached;
  }
  if (hubIsOffline()) {
    throw new OutageError(
      `${repo} is neither a folder here nor whole in ${cache.store.folder}, and HF_HUB_OFFLINE is set. Unset it to download the model.`,
    );
  }
  return transferring(transfer, () =>
    downloadSnapshot(transfer, revision, withWeights),
  );
}

function isLoadable(cache: RepoCache, commit: string): boolean {
  const has = (name: string): boolean => cache.has(commit, name);
  const sharded = has(WEIGHTS_INDEX) && !has(WEIGHTS_FILE);
  const weights = sharded ? shardNames(cache.snapshot(commit)) : [WEIGHTS_FILE];
  return ["config.json", "tokenizer.json", ...weights].every(has);
}

/**
 * Another program's download may not say whether a missing file exists. Ask once,
 * briefly; without an answer the model still loads, and the user is told.
 */
async function settleOptionalFiles(
  transfer: Transfer,
  commit: string,
): Promise<void> {
  const { repo, cache, onProgress } = transfer;
  const unknown = OPTIONAL_FILES.filter((name) => !cache.knows(commit, name));
  if (unknown.length === 0) return;
  const patience = { attempts: 1, pauseMs: 0, stallMs: 10_000 };
  try {
    if (hubIsOffline()) throw new OutageError("HF_HUB_OFFLINE is set");
    await writingTo(cache.store, () =>
      downloadOptionalFiles({ ...transfer, patience }, commit),
    );
  } catch (error) {
    if (!(error instanceof CohortError)) throw error;
    onProgress({
      task: `Using the cached ${repo}, which has no ${unknown.join(" or ")} (${messageOf(error)})`,
    });
  }
}
