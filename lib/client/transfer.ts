/** One artifact into one file, going on from the bytes that the file already has. */

import { type FileHandle, open } from "node:fs/promises";
import type { Artifact } from "../api/schemas.ts";
import type { Connection } from "./connection.ts";
import type { Retries } from "./retries.ts";

export interface Transfer {
  connection: Connection;
  job: string;
  artifact: Artifact;
  /** Missing, or the start of the artifact as its ETag has it. */
  file: string;
  signal: AbortSignal | undefined;
  onBytes(bytes: number): void;
}

/** The artifact as it came, which may be newer than the one that was listed. */
export async function fetchFile(
  transfer: Transfer,
  retries: Retries,
): Promise<Artifact> {
  const artifact = { ...transfer.artifact };
  const handle = await open(transfer.file, "a");
  // The most so far, so that starting again and again is not taken for progress.
  let best = 0;
  const onBytes = (bytes: number): void => {
    if (bytes > best) retries.progressed();
    best = Math.max(best, bytes);
    transfer.onBytes(bytes);
  };
  try {
    await retries.run(() =>
      fetchRest({ ...transfer, artifact, onBytes }, handle),
    );
    await handle.sync();
    return artifact;
  } finally {
    await handle.close();
  }
}

/** Keeps `artifact` true of what the file holds. */
async function fetchRest(
  { connection, job, artifact, signal, onBytes }: Transfer,
  handle: FileHandle,
): Promise<void> {
  let { size } = await handle.stat();
  if (size === artifact.bytes) return onBytes(size);
  const resuming = size > 0 && size < artifact.bytes;
  const reply = await connection.send({
    path: ["jobs", job, "artifacts", ...artifact.path.split("/")],
    headers: resuming
      ? { range: `bytes=${size}-`, "if-range": artifact.etag }
      : {},
    signal,
  });
  try {
    const rest = `bytes ${size}-${artifact.bytes - 1}/${artifact.bytes}`;
    if (reply.status === 200) {
      size = 0;
      await handle.truncate(0);
      artifact.etag = reply.header("etag") ?? artifact.etag;
      artifact.bytes = Number(reply.header("content-length") ?? artifact.bytes);
    } else if (reply.header("content-range") !== rest) {
      throw connection.unexpected(reply, "with a range that was not asked for");
    }
    for await (const chunk of reply.chunks) {
      await handle.appendFile(chunk);
      size += chunk.length;
      onBytes(size);
    }
  } finally {
    reply.discard();
  }
  if (size !== artifact.bytes) {
    throw connection.broken(`${size} of a file's ${artifact.bytes} bytes came`);
  }
}
