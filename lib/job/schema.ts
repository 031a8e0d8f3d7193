/**
 * Every option of a job, with its type, default and description. Parsing fills
 * the defaults and expands the shorthands, and a parsed job parses to itself.
 * `extends`, `--set` and relative paths are dealt with before, in `load.ts`.
 */

import { z } from "zod";
import { contradictions } from "./consistency.ts";
import { checkOptions } from "./sections/checks.ts";
import { type data, dataOptions } from "./sections/data.ts";
import { environmentOptions } from "./sections/environment.ts";
import { loggerOptions } from "./sections/loggers.ts";
import { type model, modelOptions } from "./sections/model.ts";
import { rewardOptions } from "./sections/rewards.ts";
import { runningOptions } from "./sections/running.ts";
import { samplingOptions } from "./sections/sampling.ts";
import { updateOptions } from "./sections/updates.ts";
import { weightOptions } from "./sections/weights.ts";

const sections = z.strictObject({
  ...modelOptions,
  ...dataOptions,
  ...rewardOptions,
  ...checkOptions,
  ...environmentOptions,
  ...samplingOptions,
  ...updateOptions,
  ...weightOptions,
  ...runningOptions,
  ...loggerOptions,
});

export const jobSchema = sections.superRefine(
  (job, context) => {
    for (const { path, message } of contradictions(job)) {
      context.addIssue({ code: "custom", path: [...path], message });
    }
  },
  { when: ({ issues }) => issues.length === 0 },
);

/** A job with defaults filled, shorthands expanded and paths made absolute. */
export type Job = z.output<typeof sections>;

type WholeJob = z.input<typeof sections>;

/** A job as it is written. One that extends a recipe gives only what differs. */
export type JobInput =
  | (WholeJob & { extends?: undefined })
  | (Omit<WholeJob, "model" | "data"> & {
      extends: string;
      model?: string | Partial<z.input<typeof model>>;
      data?: string | Partial<z.input<typeof data>>;
    });

export type RewardSettings = Job["rewards"][number];
