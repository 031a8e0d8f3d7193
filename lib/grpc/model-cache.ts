/**
 * A worker's copies of whole models, in a folder that other workers may share:
 *
 *     weights-v1/base/DIGEST/          a base model, named for its contents
 *                tokenizers/DIGEST/    the same without its weights
 *                versions/SLOT/LINE/   all weights of a line, one version at a time
 *
 * A process holds the lock on one slot, and clears what a dead one left in it.
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { COMMIT, RepoCache } from "../model/hub-cache.ts";
import { HUB_ID } from "../model/locate.ts";
import { type Store, writingTo } from "../setup/disk.ts";
import { type Lock, tryLock } from "../setup/lock.ts";
import { Slots } from "../slots.ts";
import { type Line, lineName, type Policy } from "../transport/messages.ts";
import { type Download, downloadFolder } from "./download.ts";
import type { ManifestFile, Model } from "./generated/cohort/v1/weights.ts";
import { describeModel } from "./manifest.ts";

const LOCK_POLL_MS = 200;

export class ModelCache {
  readonly #store: Store;
  readonly #root: string;
  #slot: { folder: string; lock: Lock } | undefined;
  /** Work in the slot goes in turn, so nothing is deleted as it is written. */
  readonly #turn = new Slots(1);

  constructor(folder: string) {
    this.#store = { folder: resolve(folder), variable: "COHORT_CACHE_DIR" };
    this.#root = join(this.#store.folder, "weights-v1");
  }

  /** The signal ends the wait for another worker's download. */
  async base(
    download: Download,
    { hubId, hubCommit }: Model,
    signal: AbortSignal,
  ): Promise<string> {
    const wanted = digestOf(download.files);
    if (HUB_ID.test(hubId) && COMMIT.test(hubCommit)) {
      const snapshot = new RepoCache(hubId).snapshot(hubCommit);
      if (await holds(snapshot, wanted)) return snapshot;
    }
    const folder = join(this.#root, "base", wanted);
    return this.#once(download, folder, () => holds(folder, wanted), signal);
  }

  /** A base model's small files, which are all that a worker needs to call a pool. */
  tokenizer(whole: Download, signal: AbortSignal): Promise<string> {
    const files = whole.files.filter(({ name }) => !/\.safetensors/.test(name));
    const folder = join(this.#root, "tokenizers", digestOf(files));
    const held = async (): Promise<boolean> =>
      files.every(({ name }) => existsSync(join(folder, name)));
    return this.#once({ ...whole, files }, folder, held, signal);
  }

  async #once(
    download: Download,
    folder: string,
    held: () => Promise<boolean>,
    signal: AbortSignal,
  ): Promise<string> {
    if (await held()) return folder;
    await writingTo(this.#store, async () => {
      const lock = await waitForLock(`${folder}.lock`, signal);
      try {
        if (await held()) return;
        await downloadFolder(download, folder, this.#store);
      } finally {
        lock.release();
      }
    });
    return folder;
  }

  /** The line's other versions are deleted first: whoever uses one has loaded it. */
  version(policy: Policy, download: Download): Promise<string> {
    return this.#inTurn(async () => {
      const parent = join(await this.#claimSlot(), hash(lineName(policy)));
      const name = `version-${policy.version}`;
      for (const other of existsSync(parent) ? await readdir(parent) : []) {
        if (other.split(".")[0] !== name) await remove(join(parent, other));
      }
      const folder = join(parent, name);
      if (!existsSync(folder)) {
        await downloadFolder(download, folder, this.#store);
      }
      return folder;
    });
  }

  forget(line: Line): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.#slot) return;
      await remove(join(this.#slot.folder, hash(lineName(line))));
    });
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      const slot = this.#slot;
      this.#slot = undefined;
      if (slot) await remove(slot.folder).finally(() => slot.lock.release());
    });
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turn.use(() => writingTo(this.#store, work));
  }

  async #claimSlot(): Promise<string> {
    for (let slot = 0; !this.#slot; slot++) {
      const folder = join(this.#root, "versions", String(slot));
      const lock = tryLock(`${folder}.lock`);
      if (!lock) continue;
      this.#slot = { folder, lock };
      await remove(folder);
    }
    return this.#slot.folder;
  }
}

async function waitForLock(file: string, signal: AbortSignal): Promise<Lock> {
  for (;;) {
    const lock = tryLock(file);
    if (lock) return lock;
    await sleep(LOCK_POLL_MS, undefined, { signal });
  }
}

/** Whether the folder has the model whole and undamaged. */
function holds(folder: string, digest: string): Promise<boolean> {
  return describeModel(folder).then(
    (files) => digestOf(files) === digest,
    () => false,
  );
}

function digestOf(files: ManifestFile[]): string {
  const lines = files.map(({ name, sha256 }) => `${sha256}  ${name}\n`);
  return hash(lines.sort().join(""));
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
