/** Brings a manifest's files here. Nothing is handed on until its checksum is right. */

import { existsSync, statSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { at, sum } from "../arrays.ts";
import { show } from "../data/values.ts";
import { OutageError } from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import { PROJECTIONS } from "../model/architecture.ts";
import { requireSpace, type Store } from "../setup/disk.ts";
import type {
  Adapter as AdapterShape,
  ManifestFile,
} from "./generated/cohort/v1/weights.ts";
import { adapterChunks, fileChunks, sha256Of } from "./manifest.ts";

export interface Download {
  /** For messages, such as "job/epoch-1/version-3". */
  name: string;
  files: ManifestFile[];
  read(name: string, offset: number): AsyncIterable<Uint8Array>;
}

/** A file that fails its checksum is fetched once more, from its start. */
const TRIES = 2;

export async function downloadAdapter(
  download: Download,
  { rank, alpha, targets, layerSizes }: AdapterShape,
): Promise<Adapter> {
  const file = at(download.files, 0);
  const known = PROJECTIONS.filter((name) => targets.includes(name));
  if (String(known) !== String(targets) || 4 * sum(layerSizes) !== file.size) {
    throw new OutageError(
      `The manifest of ${download.name} describes an adapter that this worker cannot read. Run one release of Cohort everywhere.`,
    );
  }
  const values = new Float32Array(sum(layerSizes));
  const bytes = new Uint8Array(values.buffer);
  for (let tries = 0; tries < TRIES; tries++) {
    let offset = 0;
    for await (const chunk of download.read(file.name, 0)) {
      if (offset + chunk.length > file.size) throw damaged(download, file);
      bytes.set(chunk, offset);
      offset += chunk.length;
    }
    if ((await sha256Of(adapterChunks([values], 0))) !== file.sha256) continue;
    let end = 0;
    const layers = layerSizes.map((size) => {
      end += size;
      return values.subarray(end - size, end);
    });
    return { rank, alpha, targets: known, layers };
  }
  throw damaged(download, file);
}

/**
 * `folder` appears whole or not at all. What has arrived waits in a folder beside
 * it, where the next call goes on. The caller keeps other writers away.
 */
export async function downloadFolder(
  download: Download,
  folder: string,
  store: Store,
): Promise<void> {
  const { files } = download;
  const odd = files.find(({ name }) => /^\.{0,2}$|[/\\\0]/.test(name));
  if (odd) {
    throw new OutageError(
      `The manifest of ${download.name} lists ${show(odd.name)}, which is not a plain file name.`,
    );
  }
  const draft = `${folder}.partial`;
  await mkdir(draft, { recursive: true });
  const missing = files.map((f) => f.size - sizeOf(join(draft, f.name)));
  requireSpace(store, sum(missing), download.name);
  for (const file of files) {
    await downloadFile(download, file, join(draft, file.name));
  }
  if (existsSync(folder)) await rm(folder, { recursive: true });
  await rename(draft, folder);
}

async function downloadFile(
  download: Download,
  file: ManifestFile,
  path: string,
): Promise<void> {
  for (let tries = 0; tries < TRIES; tries++) {
    let size = sizeOf(path);
    const handle = await open(path, "a");
    try {
      const rest = size < file.size ? download.read(file.name, size) : [];
      for await (const chunk of rest) {
        await handle.appendFile(chunk);
        size += chunk.length;
        if (size > file.size) break;
      }
    } finally {
      await handle.close();
    }
    if ((await sha256Of(fileChunks(path, 0))) === file.sha256) return;
    await rm(path);
  }
  throw damaged(download, file);
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

function damaged(download: Download, file: ManifestFile): OutageError {
  return new OutageError(
    `${file.name} of ${download.name} does not match its checksum, so it was thrown away. If that repeats, check the network, and that nothing changes the learner's copy.`,
  );
}
