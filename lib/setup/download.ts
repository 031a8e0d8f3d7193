/**
 * Downloads one file, which appears only when its checksum is right. What has
 * arrived waits in `FILE.incomplete`, and the next attempt or run goes on from
 * there. The caller holds a lock on the file.
 */

import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, OutageError } from "../errors.ts";
import type { OnProgress } from "../progress.ts";
import {
  NetworkError,
  PATIENCE,
  type Patience,
  type Reply,
  retrying,
  send,
} from "./http.ts";

interface Download {
  url: string;
  file: string;
  /** What the user knows it as. */
  name: string;
  /** In hexadecimal: a SHA-256, or the 40 digits of a Git blob's id. */
  checksum: string;
  token?: string;
  onProgress?: OnProgress;
  patience?: Patience;
}

const REPORT_EVERY_MS = 100;

export async function download(job: Download): Promise<void> {
  const partial = partialFile(job.file);
  await mkdir(dirname(partial), { recursive: true });
  // Bytes from an earlier run may be the bad ones, so a second go starts afresh.
  for (let goes = sizeOf(partial) > 0 ? 2 : 1; goes > 0; goes--) {
    await retrying(
      job.patience ?? PATIENCE,
      () => fetchRest(job, partial),
      () => sizeOf(partial),
    );
    if (await hasChecksum(partial, job.checksum)) {
      return rename(partial, job.file);
    }
    await rm(partial);
  }
  throw new OutageError(
    `${job.name} from ${new URL(job.url).host} does not match its checksum, so it was thrown away. Run again; if that repeats, a proxy or mirror is serving another file.`,
  );
}

/** How many of the file's bytes an earlier run has left. */
export function bytesKept(file: string): number {
  return sizeOf(file) || sizeOf(partialFile(file));
}

export async function hasChecksum(
  file: string,
  checksum: string,
): Promise<boolean> {
  const hash =
    checksum.length === 40
      ? createHash("sha1").update(`blob ${sizeOf(file)}\0`)
      : createHash("sha256");
  for await (const chunk of createReadStream(file, {
    highWaterMark: 2 ** 20,
  })) {
    hash.update(chunk);
  }
  return hash.digest("hex") === checksum;
}

async function fetchRest(job: Download, partial: string): Promise<void> {
  const kept = sizeOf(partial);
  const reply = await send({
    url: job.url,
    method: "GET",
    token: job.token,
    headers: kept > 0 ? { range: `bytes=${kept}-` } : {},
    stallMs: (job.patience ?? PATIENCE).stallMs,
  });
  if (reply.status === 200 || reply.status === 206) {
    // A server that ignores the range sends the file from its start.
    return save(job, reply, partial, reply.status === 206 ? kept : 0);
  }
  await reply.body.dump();
  const nothingLeft = reply.status === 416 && kept > 0;
  if (nothingLeft) return;
  throw new OutageError(
    `Cannot download ${job.name}: ${new URL(job.url).host} answered HTTP ${reply.status}.`,
  );
}

async function save(
  { name, onProgress }: Download,
  reply: Reply,
  partial: string,
  start: number,
): Promise<void> {
  const task = `Downloading ${name}`;
  const total = start + Number(reply.header("content-length"));
  let done = start;
  let reported = 0;
  const report = (): void => {
    reported = Date.now();
    onProgress?.(total >= 0 ? { task, done, total, unit: "bytes" } : { task });
  };
  // The body can fail while the file is opening; the loop below then throws.
  reply.body.on("error", () => {});
  const file = await open(partial, start > 0 ? "a" : "w");
  try {
    for await (const chunk of chunksOf(reply)) {
      await file.appendFile(chunk);
      done += chunk.length;
      if (Date.now() - reported >= REPORT_EVERY_MS) report();
    }
    await file.sync();
    report();
  } finally {
    await file.close();
  }
}

/** Tells the connection's faults, which are worth a retry, from the disk's. */
async function* chunksOf({ body }: Reply): AsyncGenerator<Buffer> {
  try {
    yield* body;
  } catch (error) {
    throw new NetworkError(`the connection broke: ${messageOf(error)}`);
  }
}

function partialFile(file: string): string {
  return `${file}.incomplete`;
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}
