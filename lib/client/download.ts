/**
 * Copies a job's run folder. Files gather in a hidden folder, each named for its
 * path and ETag, so that a later try goes on with only those that are unchanged.
 * They take their own names when all are whole, and `job.json` comes last.
 */

import fs from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Artifact } from "../api/schemas.ts";
import { sum } from "../arrays.ts";
import { show } from "../data/values.ts";
import {
  CohortError,
  InputError,
  isSystemError,
  messageOf,
} from "../errors.ts";
import type { OnProgress } from "../progress.ts";
import { ApiError, hasCode } from "./api-error.ts";
import type { Connection } from "./connection.ts";
import type { Retries } from "./retries.ts";
import { type Fetched, fetchFile } from "./transfer.ts";

interface Download {
  connection: Connection;
  job: string;
  folder: string;
  list(): Promise<Artifact[]>;
  retries(): Retries;
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

const GATHERING = ".download";
/** What makes a folder a run, to every command that reads one. */
const RECORD = "job.json";
/** A running job may drop a checkpoint between the listing and its turn. */
const MAX_LISTINGS = 5;

export async function downloadRun(download: Download): Promise<Artifact[]> {
  try {
    await checkEmpty(download.folder);
    for (let listings = 1; ; listings++) {
      try {
        return await place(download, await gather(download));
      } catch (error) {
        if (!hasCode(error, "not-found") || listings === MAX_LISTINGS)
          throw error;
      }
    }
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CohortError(
      `Cannot write to ${download.folder}: ${messageOf(error)}.`,
    );
  }
}

async function checkEmpty(folder: string): Promise<void> {
  const names = await fs.readdir(folder).catch((error) => {
    if (error.code === "ENOENT") return [];
    if (error.code !== "ENOTDIR") throw error;
    throw new InputError(`${folder} is not a folder. Name a new or empty one.`);
  });
  if (names.every((name) => name === GATHERING)) return;
  throw new InputError(
    `${folder} is not empty, and a download replaces nothing. Name a new or empty folder.`,
  );
}

async function gather(download: Download): Promise<Fetched[]> {
  const { connection, job, signal, onProgress } = download;
  const folder = join(download.folder, GATHERING);
  const artifacts = await download.list();
  for (const { path } of artifacts) checkPath(path, connection.url);
  if (artifacts.length === 0) {
    throw new InputError(
      `${job} has no files, since it has not begun to train.`,
    );
  }
  await fs.mkdir(folder, { recursive: true });

  const task = `Downloading ${job}`;
  const total = sum(artifacts.map(({ bytes }) => bytes));
  const gathered: Fetched[] = [];
  let earlier = 0;
  for (const artifact of artifacts) {
    const onBytes = (bytes: number): void => {
      const done = Math.min(earlier + bytes, total);
      onProgress?.({ task, done, total, unit: "bytes" });
    };
    const transfer = { connection, job, folder, signal, onBytes };
    gathered.push(await fetchFile(artifact, transfer, download.retries()));
    earlier += artifact.bytes;
  }
  return gathered;
}

/** On every system, such a path names a file inside the folder. */
function checkPath(path: string, url: string): void {
  const isPlain = (part: string): boolean =>
    !/^[. ]*$|[\\:\p{Cc}]/u.test(part) && part.toLowerCase() !== GATHERING;
  if (path.split("/").every(isPlain)) return;
  throw new ApiError(
    `${url} lists the file ${show(path)}, which is not a path inside a run folder. Nothing was downloaded.`,
    { status: 200, code: "unexpected-reply" },
  );
}

async function place(
  { folder }: Download,
  gathered: Fetched[],
): Promise<Artifact[]> {
  // Again, since a download can take long.
  await checkEmpty(folder);
  const rank = ({ artifact }: Fetched): number =>
    Number(artifact.path === RECORD);
  for (const { file, artifact } of gathered.toSorted(
    (a, b) => rank(a) - rank(b),
  )) {
    const { path } = artifact;
    await fs.mkdir(dirname(join(folder, path)), { recursive: true });
    await fs.rename(file, join(folder, path));
  }
  await fs.rm(join(folder, GATHERING), { recursive: true });
  return gathered.map(({ artifact }) => artifact);
}
