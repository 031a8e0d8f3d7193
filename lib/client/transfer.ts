/**
 * One artifact into a file that is named for its version, going on from the bytes
 * that are there. Each byte is written at its own offset, and never removed, so
 * two downloads at once cannot spoil a file.
 */

import { createHash, randomUUID } from "node:crypto";
import { constants, existsSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Artifact } from "../api/schemas.ts";
import type { Connection, Reply } from "./connection.ts";
import type { Retries } from "./retries.ts";

interface Transfer {
  connection: Connection;
  job: string;
  /** Where files wait until all are whole. */
  folder: string;
  signal: AbortSignal | undefined;
  onBytes(bytes: number): void;
}

export interface Fetched {
  file: string;
  /** As it came, which may be newer than the one that was listed. */
  artifact: Artifact;
}

export function fetchFile(
  listed: Artifact,
  transfer: Transfer,
  retries: Retries,
): Promise<Fetched> {
  const { connection, job, signal } = transfer;
  let artifact = listed;
  // The most so far, so that starting again and again is not taken for progress.
  let best = 0;
  const onBytes = (bytes: number): void => {
    if (bytes > best) retries.progressed();
    best = Math.max(best, bytes);
    transfer.onBytes(bytes);
  };

  return retries.run(async () => {
    let file = fileFor(artifact, transfer);
    let start = existsSync(file) ? statSync(file).size : 0;
    if (existsSync(file) && start === artifact.bytes) return { file, artifact };
    const rest = { range: `bytes=${start}-`, "if-range": artifact.etag };
    const reply = await connection.send({
      path: ["jobs", job, "artifacts", ...artifact.path.split("/")],
      headers: start > 0 ? rest : {},
      signal,
    });
    const asked = `bytes ${start}-${artifact.bytes - 1}/${artifact.bytes}`;
    if (reply.status === 200) {
      const etag = reply.header("etag") ?? `"${randomUUID()}"`;
      const bytes = Number(reply.header("content-length") ?? artifact.bytes);
      artifact = { ...artifact, etag, bytes };
      [file, start] = [fileFor(artifact, transfer), 0];
    } else if (reply.header("content-range") !== asked) {
      throw connection.unexpected(reply, "with a range that was not asked for");
    }
    const size = await save(reply, file, start, onBytes).finally(reply.discard);
    if (size === artifact.bytes) return { file, artifact };
    throw connection.broken(`${size} of a file's ${artifact.bytes} bytes came`);
  });
}

function fileFor(
  { path, etag, bytes }: Artifact,
  { job, folder }: Transfer,
): string {
  const key = JSON.stringify([job, path, etag, bytes]);
  return join(folder, createHash("sha256").update(key).digest("hex"));
}

/** Returns the offset at which the reply ended. */
async function save(
  reply: Reply,
  file: string,
  start: number,
  onBytes: Transfer["onBytes"],
): Promise<number> {
  const handle = await open(file, constants.O_WRONLY | constants.O_CREAT);
  try {
    let offset = start;
    for await (let chunk of reply.chunks) {
      while (chunk.length > 0) {
        const { bytesWritten } = await handle.write(chunk, 0, null, offset);
        chunk = chunk.subarray(bytesWritten);
        offset += bytesWritten;
      }
      onBytes(offset);
    }
    await handle.sync();
    return offset;
  } finally {
    await handle.close();
  }
}
