/**
 * What a run measures, as the API sends it. Each shape must have exactly the keys
 * of its type in `lib/telemetry/metrics.ts`, where the fields are explained.
 */

import { z } from "zod";
import type {
  EvalMetrics,
  ReplyMetrics,
  SampleRecord,
  StepMetrics,
  Summary,
} from "../telemetry/metrics.ts";

type ShapeOf<Type> = Record<keyof Type, z.ZodType>;

/** JSON has no NaN or infinity, so they are null too. */
const measure = z.number().nullable();

const replyShape = {
  reward: measure,
  rewardParts: z.record(z.string(), measure),
  accuracy: measure,
  cutOffShare: measure,
  replyTokens: measure,
  unscored: z.int(),
  rewardErrors: z.int(),
} satisfies ShapeOf<ReplyMetrics>;

export const stepMetricsSchema = z.object({
  step: z.int(),
  epoch: z.int(),
  ...replyShape,
  flatShare: measure,
  loss: measure,
  gradNorm: measure,
  applied: z.boolean(),
  kl: measure,
  entropy: measure,
  logprobGapMean: measure,
  logprobGapMax: measure,
  cappedShare: measure,
  stalenessMean: measure,
  stalenessMax: measure,
  reissued: z.int(),
  setAside: z.int(),
  seconds: z.number(),
  sampleSeconds: z.number(),
  updateSeconds: z.number(),
  compileSeconds: z.number(),
  tokensPerSecond: measure,
  usefulFlops: measure,
} satisfies ShapeOf<StepMetrics>);

export const evalMetricsSchema = z.object({
  step: z.int(),
  prompts: z.int(),
  ...replyShape,
  setAside: z.int(),
  seconds: z.number(),
} satisfies ShapeOf<EvalMetrics>);

export const sampleSchema = z.object({
  step: z.int(),
  split: z.enum(["train", "eval"]),
  group: z.string(),
  place: z.string(),
  prompt: z.string(),
  gold: z.string().nullable(),
  reply: z.string(),
  finished: z.boolean(),
  reward: measure,
  parts: z.record(z.string(), measure),
  correct: z.boolean(),
  error: z.string().optional(),
  advantage: measure,
} satisfies ShapeOf<SampleRecord>);

/** `summary.json` without its paths, which are the server's. */
export const summarySchema = z.object({
  steps: z.int(),
  accuracyBefore: measure,
  accuracyAfter: measure,
  cutOffShareBefore: measure,
  cutOffShareAfter: measure,
  rewardBefore: measure,
  rewardAfter: measure,
  evalPrompts: z.int(),
  secondsPerStep: z.number(),
  peakMemoryBytes: z.number(),
  skippedPrompts: z.int(),
  setAsidePrompts: z.int(),
  nonFiniteUpdates: z.int(),
  rewardErrors: z.int(),
  examples: z.array(
    z.object({ before: sampleSchema.nullable(), after: sampleSchema }),
  ),
} satisfies ShapeOf<Omit<Summary, "format" | "folder" | "adapter">>);
