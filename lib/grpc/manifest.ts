/** Weights as a list of files with checksums, and the bytes of each. */

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { sum } from "../arrays.ts";
import type { Adapter } from "../model/adapter.ts";
import { modelFiles } from "../model/model-files.ts";
import type { BaseModel } from "../model/peft.ts";
import type { HeldWeights, ModelFiles } from "../transport/transport.ts";
import type {
  GetManifestResponse,
  ManifestFile,
} from "./generated/cohort/v1/weights.ts";
import { CHUNK_BYTES } from "./limits.ts";

const ADAPTER_FILE = "adapter.f32";

export type Manifest = GetManifestResponse;

/** A base model also has a name and a revision. */
export type Offered = Adapter | (ModelFiles & Partial<BaseModel>) | HeldWeights;

export async function manifestOf(weights: Offered): Promise<Manifest> {
  if ("folder" in weights) {
    const { folder, name = "", revision } = weights;
    const value = { hubId: revision ? name : "", hubCommit: revision ?? "" };
    const files = await describeModel(folder);
    return { files, weights: { $case: "model", value } };
  }
  const { rank, alpha, targets, layers } = adapterOf(weights);
  const size = sum(layers.map((layer) => layer.byteLength));
  const sha256 = await sha256Of(adapterChunks(layers, 0));
  const layerSizes = layers.map((layer) => layer.length);
  return {
    files: [{ name: ADAPTER_FILE, size, sha256 }],
    weights: { $case: "adapter", value: { rank, alpha, targets, layerSizes } },
  };
}

/** `name` is one that the manifest lists. */
export function chunksOf(
  weights: Offered,
  name: string,
  offset: number,
): AsyncIterable<Uint8Array> {
  return "folder" in weights
    ? fileChunks(join(weights.folder, name), offset)
    : adapterChunks(adapterOf(weights).layers, offset);
}

function adapterOf(weights: Adapter | HeldWeights): Adapter {
  if ("layers" in weights) return weights;
  throw new Error("Weights that an engine holds cannot leave its process.");
}

export async function describeModel(folder: string): Promise<ManifestFile[]> {
  const files: ManifestFile[] = [];
  for (const name of modelFiles(folder)) {
    files.push({ name, ...(await describeFile(join(folder, name))) });
  }
  return files;
}

export function fileChunks(
  path: string,
  start: number,
): AsyncIterable<Uint8Array> {
  return createReadStream(path, { start, highWaterMark: CHUNK_BYTES });
}

export async function sha256Of(
  chunks: AsyncIterable<Uint8Array>,
): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

/** A model is gigabytes and serves many jobs, so an unchanged file is read once. */
const checksums = new LRUCache<string, Promise<string>>({ max: 4096 });

async function describeFile(path: string): Promise<Omit<ManifestFile, "name">> {
  const { size, ino, ctimeMs } = await stat(path);
  const key = [path, size, ino, ctimeMs].join(" ");
  const checksum = checksums.get(key) ?? sha256Of(fileChunks(path, 0));
  checksums.set(key, checksum);
  checksum.catch(() => checksums.delete(key));
  return { size, sha256: await checksum };
}

/** Views of the layers' own memory, with a turn of the event loop for each chunk's worth. */
export async function* adapterChunks(
  layers: Float32Array[],
  offset: number,
): AsyncGenerator<Uint8Array> {
  let skip = offset;
  let sinceTurn = 0;
  for (const { buffer, byteOffset, byteLength } of layers) {
    const bytes = new Uint8Array(buffer, byteOffset, byteLength);
    for (let start = skip; start < byteLength; start += CHUNK_BYTES) {
      const chunk = bytes.subarray(start, start + CHUNK_BYTES);
      yield chunk;
      sinceTurn += chunk.length;
      if (sinceTurn < CHUNK_BYTES) continue;
      sinceTurn = 0;
      await setImmediate();
    }
    skip = Math.max(0, skip - byteLength);
  }
}
