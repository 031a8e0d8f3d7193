/** The request that uploads a file, a chunk at a time. */

import { createReadStream } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { unreadable } from "../data/lines.ts";
import { InputError } from "../errors.ts";
import type { OnProgress } from "../progress.ts";
import type { Request } from "./connection.ts";

export async function uploadRequest(
  file: string,
  options: { name?: string; signal?: AbortSignal; onProgress?: OnProgress },
): Promise<Request> {
  const { name = basename(file), signal, onProgress } = options;
  const total = await sizeOf(file);

  async function* chunks(): AsyncGenerator<Buffer> {
    let done = 0;
    for await (const chunk of createReadStream(file)) {
      yield chunk;
      done += chunk.length;
      onProgress?.({ task: `Uploading ${name}`, done, total, unit: "bytes" });
    }
  }
  return {
    method: "POST",
    path: ["datasets"],
    query: { name },
    headers: {
      "content-type": "application/octet-stream",
      // With this, a file over the limit is refused before it is sent.
      "content-length": String(total),
    },
    body: () => Readable.from(chunks(), { objectMode: false }),
    signal,
  };
}

async function sizeOf(file: string): Promise<number> {
  try {
    await access(file, constants.R_OK);
    const stats = await stat(file);
    if (stats.isFile()) return stats.size;
  } catch (error) {
    throw unreadable(file, error);
  }
  throw new InputError(`Cannot upload ${file}: it is not a plain file.`);
}
