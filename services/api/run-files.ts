/**
 * The files of a run folder that its team may download. They are named here, so a
 * draft, a lock or whatever else comes to lie in the folder is never served.
 */

import { type BigIntStats, readdirSync, realpathSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import type { Artifact } from "../../lib/api/schemas.ts";
import { CHECKPOINTS } from "../../lib/runs/checkpoints.ts";
import { hasCode, PARTIAL } from "../../lib/runs/durable.ts";
import { LOGS, logName } from "../../lib/runs/logs.ts";
import { RECORD } from "../../lib/runs/record.ts";
import {
  BEST,
  FINAL,
  HELD_OUT,
  SUMMARY,
  TENSORBOARD,
} from "../../lib/runs/results.ts";
import { type DatasetStore, UPLOAD } from "../../lib/store/datasets.ts";
import type { StoredJob } from "../../lib/store/job-store.ts";

const TOP_FILES = [RECORD, SUMMARY, ...LOGS.map(logName)];
const IN_FOLDER = new RegExp(
  `^(${FINAL}|${BEST}|${TENSORBOARD}|${CHECKPOINTS}/step-\\d{1,12}(-\\d{1,12})?)/\\w[\\w.-]{0,200}$`,
);

export function listArtifacts(run: string): Artifact[] {
  const within = (folder: string): string[] =>
    (ifThere(() => readdirSync(join(run, folder))) ?? []).map(
      (name) => `${folder}/${name}`,
    );
  const folders = [FINAL, BEST, TENSORBOARD, ...within(CHECKPOINTS)];
  return [...TOP_FILES, ...folders.flatMap(within)].sort().flatMap((path) => {
    const file = artifactFile(run, path);
    const stats = file && ifThere(() => statSync(file, { bigint: true }));
    return stats ? [artifactOf(path, stats)] : [];
  });
}

/** Null unless `path` names a public file that is there, with no link on the way. */
export function artifactFile(run: string, path: string): string | null {
  const named = TOP_FILES.includes(path) || IN_FOLDER.test(path);
  if (!named || path.endsWith(PARTIAL)) return null;
  return ifThere(() => {
    const file = join(realpathSync(run), path);
    return realpathSync(file) === file && statSync(file).isFile() ? file : null;
  });
}

/** Uploaded held-out prompts go with the run, so that a copy can be evaluated. */
export function heldOutUpload(
  { team, job }: StoredJob,
  datasets: DatasetStore,
): { file: string; artifact: Artifact } | null {
  const source = job.data.eval;
  if (source?.type !== "file" || !source.path.startsWith(UPLOAD)) return null;
  const upload = datasets.get(team, source.path.slice(UPLOAD.length));
  if (!upload) return null;
  const file = datasets.file(upload);
  const [extension = ""] = /^\.\w{1,16}$/.exec(extname(upload.name)) ?? [];
  const stats = ifThere(() => statSync(file, { bigint: true }));
  return stats && { file, artifact: artifactOf(HELD_OUT + extension, stats) };
}

export function artifactOf(path: string, stats: BigIntStats): Artifact {
  const marks = [stats.ino, stats.size, stats.mtimeNs];
  return {
    path,
    bytes: Number(stats.size),
    modifiedAt: stats.mtime.toISOString(),
    etag: `"${marks.map((mark) => mark.toString(36)).join("-")}"`,
  };
}

/** A learner replaces and prunes files while they are being listed. */
function ifThere<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP")) return null;
    throw error;
  }
}
