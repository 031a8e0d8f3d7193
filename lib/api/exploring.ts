/**
 * The routes that look into a run of any length without reading all of it, as the
 * web page does.
 */

import { z } from "zod";
import { evalMetricsSchema } from "./measures.ts";
import { logPageOf, pageQuerySchema } from "./schemas.ts";

const step = z.coerce.number().int().min(0);
const values = z.array(z.number().nullable());

export const seriesQuerySchema = z.strictObject({
  log: z
    .enum(["metrics", "evals", "sft"])
    .default("metrics")
    .describe("Which of the run's logs."),
  fields: z
    .string()
    .optional()
    .describe(
      "Fields of a line, with commas between, such as `reward,rewardParts`. The default is all.",
    ),
  from: step.optional().describe("The first step."),
  to: step.optional().describe("The last step."),
  points: z.coerce
    .number()
    .int()
    .min(2)
    .max(2000)
    .default(500)
    .describe("The most points."),
});

export const seriesSchema = z.object({
  stride: z.int().describe("How many lines a point stands for, at most."),
  steps: z.array(z.int()).describe("Of each point's last line."),
  curves: z
    .record(
      z.string(),
      z.object({
        mean: values,
        min: values,
        max: values,
        last: z.number().nullable().describe("The newest value in the range."),
      }),
    )
    .describe("By the path of each number, such as `rewardParts.format`."),
});

export const groupsQuerySchema = pageQuerySchema.extend({
  step: step.default(1).describe("Whose groups are listed."),
  split: z
    .enum(["train", "eval"])
    .default("train")
    .describe("`eval` lists those of the step's evaluation."),
});

const groupDigestSchema = z.object({
  group: z.string(),
  sftSteps: z.int().optional(),
  place: z.string(),
  prompt: z.string().describe("Its first 300 characters."),
  rewards: values.describe("One for each reply."),
  correct: z.int().describe("How many replies are right."),
  samples: z
    .string()
    .nullable()
    .describe("The `cursor` of its replies in `/samples`. Null is the start."),
});

export const groupPageSchema = logPageOf(groupDigestSchema);
export const evaluationPageSchema = logPageOf(evalMetricsSchema);

export type SeriesQuery = z.output<typeof seriesQuerySchema>;
export type Series = z.output<typeof seriesSchema>;
export type GroupsQuery = z.output<typeof groupsQuerySchema>;
export type GroupDigest = z.output<typeof groupDigestSchema>;
export type Evaluation = z.output<typeof evalMetricsSchema>;
