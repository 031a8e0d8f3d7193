/**
 * Every option of a job, with its type, default and description. Parsing fills
 * the defaults and expands the shorthands, and a parsed job parses to itself.
 * `extends`, `--set` and relative paths are dealt with before, in `load.ts`.
 */

import { z } from "zod";
import { type data, dataOptions } from "./sections/data.ts";
import { environmentOptions } from "./sections/environment.ts";
import { type model, modelOptions } from "./sections/model.ts";
import { rewardOptions } from "./sections/rewards.ts";
import { runningOptions } from "./sections/running.ts";
import { samplingOptions } from "./sections/sampling.ts";
import { updateOptions } from "./sections/updates.ts";
import { weightOptions } from "./sections/weights.ts";

export const jobSchema = z.strictObject({
  ...modelOptions,
  ...dataOptions,
  ...rewardOptions,
  ...environmentOptions,
  ...samplingOptions,
  ...updateOptions,
  ...weightOptions,
  ...runningOptions,
});

/** A job with defaults filled, shorthands expanded and paths made absolute. */
export type Job = z.output<typeof jobSchema>;

type WholeJob = z.input<typeof jobSchema>;

/** A job as it is written. One that extends a recipe gives only what differs. */
export type JobInput =
  | (WholeJob & { extends?: undefined })
  | (Omit<WholeJob, "model" | "data"> & {
      extends: string;
      model?: string | Partial<z.input<typeof model>>;
      data?: string | Partial<z.input<typeof data>>;
    });

export type DataSource = Job["data"]["train"];
export type RewardSettings = Job["rewards"][number];
