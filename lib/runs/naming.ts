/** Where runs go when the user names no folder: `runs/NAME-TIMESTAMP`. */

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { conflicts, isRunFolder, readRecord } from "./record.ts";

const RUNS = "runs";

/** In UTC, so that names sort by age all year. A taken name moves on a second. */
export function newRunFolder(name: string, now: number = Date.now()): string {
  const stamp = new Date(now).toISOString().replace(/[-:]|\..*/g, "");
  const folder = resolve(RUNS, `${name}-${stamp.replace("T", "-")}`);
  return existsSync(folder) ? newRunFolder(name, now + 1000) : folder;
}

/** The newest run of that name that `job` can go on with, or else the newest. */
export function latestRunFolder(name: string, job: Job): string | null {
  const folders = (existsSync(RUNS) ? readdirSync(RUNS) : [])
    .filter((entry) => /^(.*)-\d{8}-\d{6}$/.exec(entry)?.[1] === name)
    .map((entry) => resolve(join(RUNS, entry)))
    .filter(isRunFolder)
    .sort()
    .reverse();
  return folders.find((folder) => fits(folder, job)) ?? folders[0] ?? null;
}

function fits(folder: string, job: Job): boolean {
  try {
    return conflicts(readRecord(folder).job, job).length === 0;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
