/** Writes safetensors files. Whoever needs them to last flushes them. */

import { createHash } from "node:crypto";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { byteLength, CHUNK_BYTES, type RawTensor } from "./safetensors.ts";

/** A tensor whose bytes are fetched only when its turn comes. */
export interface LazyTensor extends Omit<RawTensor, "bytes"> {
  name: string;
  /** Whole, or in parts. */
  read(): Uint8Array | Iterable<Uint8Array>;
}

export function writeSafetensors(
  file: string,
  tensors: Record<string, RawTensor>,
  metadata: Record<string, string> = {},
): void {
  const lazy = Object.entries(tensors).map(([name, { bytes, ...type }]) => ({
    name,
    ...type,
    read: () => bytes,
  }));
  const descriptor = openSync(file, "w");
  try {
    for (const chunk of chunksOf(lazy, metadata))
      writeFileSync(descriptor, chunk);
  } finally {
    closeSync(descriptor);
  }
}

/** For a file larger than the memory to spare. Gives its SHA-256, in hex. */
export async function streamSafetensors(
  file: string,
  tensors: LazyTensor[],
  metadata: Record<string, string>,
): Promise<string> {
  const hash = createHash("sha256");
  const handle = await open(file, "w");
  try {
    for (const chunk of chunksOf(tensors, metadata)) {
      const writing = handle.writeFile(chunk);
      hash.update(chunk);
      await writing;
    }
  } finally {
    await handle.close();
  }
  return hash.digest("hex");
}

function* chunksOf(
  tensors: LazyTensor[],
  metadata: Record<string, string>,
): Generator<Uint8Array> {
  const header: Record<string, unknown> = { __metadata__: metadata };
  let end = 0;
  for (const { name, dtype, shape } of tensors) {
    const begin = end;
    end += byteLength(dtype, shape);
    header[name] = { dtype, shape, data_offsets: [begin, end] };
  }
  const json = Buffer.from(JSON.stringify(header));
  const head = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
  head.writeBigUInt64LE(BigInt(head.length - 8));
  json.copy(head, 8);
  yield head;

  for (const { name, dtype, shape, read } of tensors) {
    const data = read();
    let length = 0;
    for (const bytes of data instanceof Uint8Array ? [data] : data) {
      length += bytes.length;
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
        yield bytes.subarray(start, start + CHUNK_BYTES);
      }
    }
    if (length !== byteLength(dtype, shape)) {
      throw new RangeError(`${name}: ${length} bytes for [${shape}].`);
    }
  }
}
