/**
 * A job as a cluster takes it. Data files that are here are checked and uploaded.
 * Other data files, plug-ins and adapters become names that the operator may have
 * registered, so one job file serves `train` and `submit`. Code is never uploaded.
 */

import { basename, dirname, relative, sep } from "node:path";
import { loadSplit } from "../../lib/data/dataset.ts";
import {
  fileOf,
  mapSources,
  type SourcePath,
  sourcesOf,
} from "../../lib/data/job-sources.ts";
import { statOf } from "../../lib/job/layers.ts";
import type { Job } from "../../lib/job/schema.ts";
import { progressTo } from "../../lib/telemetry/events.ts";
import type { Remote } from "./session.ts";

/** `source` is the job's file, or a recipe's name. */
export async function portableJob(
  job: Job,
  source: string,
  { client, display }: Remote,
): Promise<Job> {
  const folder = statOf(source) === "file" ? dirname(source) : ".";
  const local = sourcesOf(job).flatMap(({ source, path }) => {
    const file = fileOf(source);
    return file && statOf(file) ? [{ file, split: splitAt(path) }] : [];
  });
  for (const split of new Set(local.map(({ split }) => split))) {
    if (missingFiles(job).size === 0) await loadSplit(job, split);
  }
  const uploads = new Map<string, string>();
  for (const file of new Set(local.map(({ file }) => file))) {
    const onProgress = progressTo(display.show);
    uploads.set(file, (await client.uploadDataset(file, { onProgress })).path);
  }

  const named = <Part extends object | null>(part: Part): Part =>
    part && "path" in part && typeof part.path === "string"
      ? { ...part, path: uploads.get(part.path) ?? nameOf(part.path, folder) }
      : part;
  const { rewards, environment, lora } = job;
  return {
    ...mapSources(job, named),
    rewards: rewards.map(named),
    environment: named(environment),
    lora: lora && { ...lora, from: lora.from && nameOf(lora.from, folder) },
  };
}

/** A line for each data file that is not here, by its option. */
export function missingFiles(job: Job): Map<string, string> {
  const lines = new Map<string, string>();
  for (const { source, path } of sourcesOf(job)) {
    const file = fileOf(source);
    if (!file || statOf(file)) continue;
    lines.set(
      [...path, "path"].join("."),
      `It was not uploaded, because ${file} does not exist.`,
    );
  }
  return lines;
}

function splitAt([section, key]: SourcePath): "train" | "eval" | "sft" {
  if (section === "sft") return "sft";
  return key === "eval" ? "eval" : "train";
}

/** From the job's folder, or else from here, which is where `--set` starts. */
function nameOf(path: string, folder: string): string {
  const inside = [folder, "."]
    .map((start) => relative(start, path).split(sep))
    .find(([first]) => first !== ".." && first !== "");
  return inside?.join("/") ?? basename(path);
}
