/**
 * What a run measures, as the API sends it. Each shape must have exactly the keys
 * of its type in `lib/telemetry`, where the fields are explained.
 */

import { z } from "zod";
import { evalScoresShape } from "../algorithms/evaluation.ts";
import { diagnosisSchema } from "../diagnosis/findings.ts";
import type {
  EvalMetrics,
  ReplyMetrics,
  Results,
  SampleRecord,
  SftMetrics,
  SftSummary,
  StepMetrics,
  TrainingSummary,
  UpdateMetrics,
} from "../telemetry/metrics.ts";

type ShapeOf<Type> = Record<keyof Type, z.ZodType>;

/** JSON has no NaN or infinity, so they are null too. */
const measure = z.number().nullable();
const measures = z.record(z.string(), measure);

const replyShape = {
  reward: measure,
  rewardParts: measures,
  accuracy: measure,
  cutOffShare: measure,
  replyTokens: measure,
  unscored: z.int(),
  rewardErrors: z.int(),
  turns: measure.optional(),
  replies: z.int(),
  rewardReasons: z.record(z.string(), z.record(z.string(), z.int())),
} satisfies ShapeOf<ReplyMetrics>;

const updateShape = {
  loss: measure,
  gradNorm: measure,
  applied: z.boolean(),
  kl: measure,
  learningRate: z.number(),
  ratioMean: measure,
  clippedShare: measure,
  microBatches: z.int(),
} satisfies ShapeOf<UpdateMetrics>;

export const stepMetricsSchema = z.object({
  step: z.int(),
  epoch: z.int(),
  ...replyShape,
  flatShare: measure,
  ...updateShape,
  perUpdate: z.array(z.object(updateShape)).optional(),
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
  updates: z.int(),
  passes: z.number(),
  recentReward: measure,
  rewardEma: measure,
  groups: z.int(),
  filtered: z.int(),
  tooEasyShare: measure,
  tooHardShare: measure,
  identicalShare: measure,
  variedShares: measures,
  samplerEntropy: measure,
  waitSeconds: measure,
  advantages: measures,
  lossTerms: measures,
  offPolicyShare: measure,
  peakMemoryBytes: z.number(),
  memoryShare: z.number(),
  repliesPerSecond: measure,
  secondsEma: z.number(),
  stepsLeft: z.int(),
  secondsLeft: z.number(),
} satisfies ShapeOf<StepMetrics>);

export const sftMetricsSchema = z.object({
  step: z.int(),
  steps: z.int(),
  epoch: z.int(),
  loss: measure,
  entropy: measure,
  gradNorm: measure,
  applied: z.boolean(),
  learningRate: z.number(),
  tokens: z.int(),
  seconds: z.number(),
} satisfies ShapeOf<SftMetrics>);

export const evalMetricsSchema = z.object({
  step: z.int(),
  sftSteps: z.int().optional(),
  prompts: z.int(),
  ...replyShape,
  ...evalScoresShape,
  setAside: z.int(),
  seconds: z.number(),
} satisfies ShapeOf<EvalMetrics>);

export const sampleSchema = z.object({
  step: z.int(),
  sftSteps: z.int().optional(),
  split: z.enum(["train", "eval"]),
  group: z.string(),
  place: z.string(),
  prompt: z.string(),
  gold: z.string().nullable(),
  reply: z.string(),
  turns: z.int().optional(),
  transcript: z.array(z.looseObject({ role: z.string() })).optional(),
  finished: z.boolean(),
  reward: measure,
  parts: measures,
  reasons: z.record(z.string(), z.string()).optional(),
  answer: z.string().optional(),
  correct: z.boolean(),
  error: z.string().optional(),
  advantage: measure,
} satisfies ShapeOf<SampleRecord>);

const trainingSchema = z.object({
  updates: z.int(),
  medianSeconds: z.number(),
  tokensPerSecond: measure,
  firstLoss: measure,
  lastLoss: measure,
  firstReward: measure,
  lastReward: measure,
  rewardEma: measure,
  filteredPrompts: z.int(),
} satisfies ShapeOf<TrainingSummary>);

const sftSchema = z.object({
  steps: z.int(),
  seconds: z.number(),
  firstLoss: measure,
  lastLoss: measure,
  skippedRows: z.int(),
} satisfies ShapeOf<SftSummary>);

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
  accuracyAfterSft: measure,
  accuracyBest: measure,
  cutOffShareAfterSft: measure,
  rewardAfterSft: measure,
  rewardPartsBefore: measures.nullable(),
  rewardPartsAfterSft: measures.nullable(),
  rewardPartsAfter: measures.nullable(),
  evalTemperature: measure,
  bestEvaluation: z
    .object({ metric: z.string(), value: measure, step: z.int() })
    .nullable(),
  stoppedEarly: z.string().nullable(),
  training: trainingSchema.nullable(),
  sft: sftSchema.nullable(),
  seconds: z.number(),
  sampling: z.looseObject({}),
  diagnosis: diagnosisSchema,
  showcase: z
    .array(z.object({ prompt: z.string(), reply: z.string().nullable() }))
    .optional(),
} satisfies ShapeOf<Results>);
