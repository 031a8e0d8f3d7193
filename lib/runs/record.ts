/** `job.json`: the resolved job, and what its first start pinned down. */

import { existsSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { isMapping } from "../data/values.ts";
import type { EnginePlan } from "../engine/engine.ts";
import { valueAt } from "../job/layers.ts";
import { type Job, jobSchema } from "../job/schema.ts";
import { checkStored, readStored } from "./stored.ts";

/** The version of the run folder as a whole. */
export const RUN_FORMAT = 1;

export const RECORD = "job.json";

export interface Pinned {
  /** The Hub commit, or null for a model in a folder. */
  modelRevision: string | null;
  dataHash: string;
  /** The commits of the data sets that come from the Hub. */
  dataRevisions?: Record<string, string>;
  plan: EnginePlan;
}

export interface RunRecord {
  job: Job;
  pinned: Pinned;
}

const pinnedSchema = z.object({
  modelRevision: z.string().nullable(),
  dataHash: z.string(),
  dataRevisions: z.record(z.string(), z.string()).optional(),
  plan: jobSchema.shape.engine
    .unwrap()
    .omit({ memoryGigabytes: true })
    .required()
    .extend({ device: z.enum(["cpu", "gpu"]).default("cpu") }),
});

/**
 * What a resumed run may change. A data file may move, since its contents are
 * checked, and the engine's plan and the pool may have to follow the run to another
 * machine.
 */
const FREE_KEYS = [
  /^(name|priority|device|template\.path|rollouts\.pool)$/,
  /^(checkpoint|engine|loggers|eval\.(every|earlyStop|showcase))(\.|$)/,
  /^(data\.(train|eval)|sft\.data)(\.sources\.\d+)?\.path$/,
];

/** Paths whose contents are not checked, so only a move may change them. */
const MOVABLE = /^(model\.name|lora\.from|(rewards\.\d+|environment)\.path)$/;

/** What ends a run. A resumed run may raise these, where null is no limit. */
const LIMITS = ["steps", "data.passes", "maxUpdates"];

export function isRunFolder(folder: string): boolean {
  return existsSync(join(folder, RECORD));
}

export function readRecord(run: string): RunRecord {
  const file = join(run, RECORD);
  const { format, pinned, ...job } = readStored(
    file,
    RUN_FORMAT,
    z.looseObject({}),
  );
  return {
    job: checkStored(file, job, jobSchema),
    pinned: checkStored(`${file}, pinned`, pinned, pinnedSchema),
  };
}

/** Why `job` cannot go on with a run of `original`: a line for each key. */
export function conflicts(original: Job, job: Job): string[] {
  return differences(original, job, []);
}

/** For a `job` that has no conflicts: whether it asks for more training. */
export function goesFurther(original: Job, job: Job): boolean {
  const limits = (one: Job): unknown[] =>
    LIMITS.map((key) => valueAt(one, key.split(".")));
  return !isDeepStrictEqual(limits(original), limits(job));
}

function differences(was: unknown, now: unknown, path: string[]): string[] {
  const key = path.join(".");
  if (FREE_KEYS.some((free) => free.test(key))) return [];
  if (isDeepStrictEqual(was, now)) return [];
  if (MOVABLE.test(key) && hasMoved(was, now)) return [];
  if (LIMITS.includes(key) && Number(now ?? Infinity) > Number(was ?? Infinity))
    return [];
  if (Array.isArray(was) && Array.isArray(now) && was.length === now.length) {
    return differences({ ...was }, { ...now }, path);
  }
  if (isMapping(was) && isMapping(now)) {
    return Object.keys({ ...was, ...now }).flatMap((name) =>
      differences(was[name], now[name], [...path, name]),
    );
  }
  const show = (value: unknown): string => JSON.stringify(value) ?? "not set";
  return [`${key} was ${show(was)}, and is now ${show(now)}`];
}

/** It has its old name, and is gone from its old place. */
function hasMoved(was: unknown, now: unknown): boolean {
  if (typeof was !== "string" || typeof now !== "string") return false;
  const paths = isAbsolute(was) && isAbsolute(now);
  return paths && basename(was) === basename(now) && !existsSync(was);
}
