/**
 * A job as a cluster takes it. Data files that are here are checked and uploaded.
 * Other data files and reward modules become names that the operator may have
 * registered, so one job file serves `train` and `submit`. Code is never uploaded.
 */

import { basename, dirname, relative, sep } from "node:path";
import { loadSplit } from "../../lib/data/dataset.ts";
import { statOf } from "../../lib/job/layers.ts";
import type { DataSource, Job } from "../../lib/job/schema.ts";
import { progressTo } from "../../lib/telemetry/events.ts";
import type { Remote } from "./session.ts";

const SPLITS = ["train", "eval"] as const;

/** `source` is the job's file, or a recipe's name. */
export async function portableJob(
  job: Job,
  source: string,
  { client, display }: Remote,
): Promise<Job> {
  const folder = statOf(source) === "file" ? dirname(source) : ".";
  for (const split of SPLITS) {
    if (!isHere(job.data[split])) continue;
    await loadSplit(job, split, split === "eval" ? job.eval.limit : null);
  }

  const uploads = new Map<string, string>();
  async function sent(data: DataSource): Promise<DataSource> {
    if (data.type !== "file") return data;
    if (!isHere(data)) return { ...data, path: nameOf(data.path, folder) };
    const onProgress = progressTo(display.show);
    const path =
      uploads.get(data.path) ??
      (await client.uploadDataset(data.path, { onProgress })).path;
    uploads.set(data.path, path);
    return { ...data, path };
  }
  const { data, rewards } = job;
  return {
    ...job,
    data: {
      ...data,
      train: await sent(data.train),
      eval: data.eval && (await sent(data.eval)),
    },
    rewards: rewards.map((reward) =>
      reward.type === "module"
        ? { ...reward, path: nameOf(reward.path, folder) }
        : reward,
    ),
  };
}

/** A line for each data file that is not here, by its option. */
export function missingFiles(job: Job): Map<string, string> {
  const lines = new Map<string, string>();
  for (const split of SPLITS) {
    const data = job.data[split];
    if (data?.type !== "file" || isHere(data)) continue;
    lines.set(
      `data.${split}.path`,
      `It was not uploaded, because ${data.path} does not exist.`,
    );
  }
  return lines;
}

function isHere(data: DataSource | null): boolean {
  return data?.type === "file" && statOf(data.path) !== null;
}

/** From the job's folder, or else from here, which is where `--set` starts. */
function nameOf(path: string, folder: string): string {
  const inside = [folder, "."]
    .map((start) => relative(start, path).split(sep))
    .find(([first]) => first !== ".." && first !== "");
  return inside?.join("/") ?? basename(path);
}
