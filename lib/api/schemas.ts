/**
 * Every request and reply of the REST API. The server, its OpenAPI document and
 * the client all take their types from here. Errors are in `problems.ts`, and the
 * routes for curves and groups in `exploring.ts`.
 */

import { z } from "zod";
import { findingSchema } from "../diagnosis/findings.ts";
import { jobSchema } from "../job/schema.ts";
import { JOB_STATES } from "../store/history.ts";
import { SERVICES } from "../transport/transport.ts";
import {
  evalMetricsSchema,
  sampleSchema,
  sftMetricsSchema,
  stepMetricsSchema,
  summarySchema,
} from "./measures.ts";

const time = z.string().meta({ format: "date-time" });
const state = z.enum(JOB_STATES);

export const pageQuerySchema = z.strictObject({
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .max(1000)
    .default(100)
    .describe("The most items."),
  cursor: z.string().optional().describe("The `next` of the page before."),
});

export const jobsQuerySchema = pageQuerySchema.extend({
  state: state.optional().describe("Only the jobs in this state."),
});

export const uploadQuerySchema = z.strictObject({
  name: z
    .string()
    .min(1)
    .max(200)
    .default("data.jsonl")
    .describe("The file's name, with no folder. Messages about rows use it."),
});

export const submitHeadersSchema = z.looseObject({
  "idempotency-key": z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe("A repeat with the same key and job gets the first job back."),
});

export const eventsHeadersSchema = z.looseObject({
  "last-event-id": z.string().optional().describe("Go on after this event."),
});

export const eventsQuerySchema = z.strictObject({
  from: z
    .enum(["start", "recent"])
    .default("start")
    .describe("`recent` skips all but about the last 256 KiB of events."),
});

export const archiveQuerySchema = z.strictObject({
  folder: z
    .string()
    .default("final")
    .describe(
      "`final`, `best` or a checkpoint, such as `checkpoints/step-000010`.",
    ),
});

export const downloadHeadersSchema = z.looseObject({
  range: z.string().optional().describe("One range, such as `bytes=1000-`."),
  "if-range": z
    .string()
    .optional()
    .describe("An ETag. If the file has changed, all of it is sent."),
});

const statusShape = {
  state,
  error: z
    .string()
    .nullable()
    .describe("Why the job failed, or why its last learner let it go."),
  learner: z
    .string()
    .nullable()
    .describe("Who holds the job. After a pause, until it has saved."),
  epoch: z.int().describe("How many times a learner has taken the job up."),
};

export const jobViewSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  model: z.string(),
  priority: z.int(),
  ...statusShape,
  step: z.int().describe("The last step that was logged, or 0."),
  steps: z
    .int()
    .describe("In all. Until its first, 0 for a job without `steps`."),
  createdAt: time,
  startedAt: time.nullable().describe("When a learner first took it up."),
  updatedAt: time.describe("When its state or learner last changed."),
  finishedAt: time.nullable().describe("Set once the job is over."),
  summary: summarySchema.nullable().describe("Set once it has succeeded."),
});

export const jobDetailSchema = jobViewSchema.extend({
  job: jobSchema.describe("As it was admitted, with every default."),
});

export const checkedJobSchema = jobDetailSchema.pick({ job: true });

/** An event's SSE name is its `type`, and its data is the whole of it as JSON. */
export const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("status"), at: time, ...statusShape }),
  z
    .object({ type: z.literal("start"), step: z.int(), steps: z.int() })
    .describe("A learner goes on from `step`, so later steps come again."),
  z.object({ type: z.literal("sft"), metrics: sftMetricsSchema }),
  z.object({ type: z.literal("step"), metrics: stepMetricsSchema }),
  z.object({ type: z.literal("evaluation"), metrics: evalMetricsSchema }),
  z
    .object({ type: z.literal("finding"), finding: findingSchema })
    .describe("One was raised, grew worse or cleared."),
  z.object({ type: z.literal("checkpoint"), step: z.int() }),
  z.object({ type: z.literal("notice"), message: z.string() }),
  z
    .object({ type: z.literal("end"), state })
    .describe("The job is over. If a stream closes without this, reconnect."),
]);

export const artifactSchema = z.object({
  path: z.string().describe("Within the run folder, with `/` between parts."),
  bytes: z.int(),
  modifiedAt: time,
  etag: z.string().describe("For `If-Range`, with its quotes."),
});

export const datasetSchema = z.object({
  id: z.string(),
  path: z.string().describe("What a job gives as `data.train` or `data.eval`."),
  name: z.string(),
  bytes: z.int(),
  sha256: z.string(),
  createdAt: time,
});

const recipeSchema = z.object({
  name: z.string().describe("What a job gives as `extends`."),
  description: z.string(),
  job: jobSchema,
});

const ownJob = z.string().nullable().describe("Null for another team's job.");

export const clusterSchema = z.object({
  members: z.array(
    z.object({
      id: z.string(),
      service: z.enum(SERVICES),
      startedAt: z.string(),
      training: z.boolean().describe("Whether it is a learner with a job."),
      job: ownJob,
    }),
  ),
  queues: z.array(
    z.object({
      job: ownJob,
      epoch: z.int(),
      waiting: z.int().describe("Rollouts that no worker has taken."),
      held: z.int().describe("Rollouts that workers hold."),
      answered: z.int().describe("Groups that the learner has not taken."),
    }),
  ),
});

export const callerSchema = z.object({
  team: z.string(),
  role: z.enum(["read", "write"]),
  local: z
    .object({ job: z.string().nullable() })
    .nullable()
    .describe(
      "Set if this serves a machine's own run folders. It takes no new jobs, and steers only `job`.",
    ),
});

export const healthSchema = z.object({ status: z.literal("ok") });

const next = z.string().nullable().describe("A `cursor`, or null at the end.");
const unreadable = z.int().describe("Damaged lines that were passed over.");

export function logPageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{
  items: z.ZodArray<Item>;
  next: typeof next;
  unreadable: typeof unreadable;
}> {
  return z.object({ items: z.array(item), next, unreadable });
}

export const jobPageSchema = z.object({ items: z.array(jobViewSchema), next });
export const datasetPageSchema = z.object({
  items: z.array(datasetSchema),
  next,
});
export const metricsPageSchema = logPageOf(stepMetricsSchema);
export const samplePageSchema = logPageOf(sampleSchema);
export const artifactListSchema = z.object({ items: z.array(artifactSchema) });
export const recipeListSchema = z.object({ items: z.array(recipeSchema) });

export type PageQuery = Partial<z.output<typeof pageQuerySchema>>;
export type Page<Item> = { items: Item[]; next: string | null };
export type LogPage<Item> = Page<Item> & { unreadable: number };
export type JobView = z.output<typeof jobViewSchema>;
export type JobDetail = z.output<typeof jobDetailSchema>;
export type JobSummary = z.output<typeof summarySchema>;
export type MetricsLine = z.output<typeof stepMetricsSchema>;
export type Sample = z.output<typeof sampleSchema>;
export type ApiEvent = z.output<typeof eventSchema>;
export type Artifact = z.output<typeof artifactSchema>;
export type Dataset = z.output<typeof datasetSchema>;
export type Recipe = z.output<typeof recipeSchema>;
export type Caller = z.output<typeof callerSchema>;
export type Cluster = z.output<typeof clusterSchema>;
