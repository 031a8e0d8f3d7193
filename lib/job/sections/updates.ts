/** How groups become updates: the job's length, the batch and the advantages. */

import { z } from "zod";
import { count, orShort, type Tagged, withType } from "./forms.ts";
import { lossOptions } from "./loss.ts";
import { sftOptions } from "./sft.ts";

const scale = z
  .enum(["group", "batch", "none"])
  .describe("Whose deviation an advantage is divided by.");

const shared = {
  deviation: z
    .enum(["sample", "population"])
    .default("sample")
    .describe("Whether a variance divides by n − 1 or by n."),
  epsilon: z.number().min(0).default(1e-4).describe("Added to a deviation."),
  minDeviation: z
    .number()
    .min(0)
    .default(0)
    .describe("A group whose rewards deviate by less counts as flat."),
  clamp: z
    .number()
    .positive()
    .nullable()
    .default(null)
    .describe("An advantage is kept within ± this."),
};

const advantages = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("grpo").describe("The reward less its group's mean."),
    scale: scale.default("group"),
    ...shared,
  }),
  z.strictObject({
    type: z.literal("rloo").describe("The reward less the others' mean."),
    scale: scale.default("none"),
    ...shared,
  }),
  z.strictObject({
    type: z.literal("gdpo").describe("Each reward is normalised by itself."),
    batchStage: z
      .boolean()
      .default(true)
      .describe("Normalise the sums again, over the batch."),
    ...shared,
  }),
]);

const batch = z.strictObject({
  prompts: count.max(65_536).default(8).describe("Groups in a step."),
  replies: z.int().min(2).max(4096).default(8).describe("Replies in a group."),
  passes: count.max(64).default(1).describe("Times that a batch is used."),
  minibatchReplies: count
    .nullable()
    .default(null)
    .describe("Replies in an update. Null takes the whole batch."),
  refills: z
    .int()
    .min(0)
    .max(100)
    .default(0)
    .describe("Replace flat groups, with up to so many more batches a step."),
});

const lengthPenalty = z.strictObject({
  tokens: count.describe("It grows over the last so many before the cap."),
  weight: z.number().positive().default(1).describe("Its size at the cap."),
});

export const updateOptions = {
  steps: z
    .int()
    .min(0)
    .nullable()
    .default(20)
    .describe("Batches to train on. Null sets no limit, and 0 is SFT alone."),
  maxUpdates: count
    .nullable()
    .default(null)
    .describe("End after so many updates, even within a step."),
  batch: batch.prefault({}),
  advantages: orShort<typeof advantages, Tagged<typeof advantages>>(
    withType("grpo"),
    advantages,
  )
    .prefault("grpo")
    .describe("How rewards become advantages."),
  lengthPenalty: lengthPenalty
    .nullable()
    .default(null)
    .describe("DAPO's soft penalty on replies that near the token cap."),
  ...lossOptions,
  ...sftOptions,
};
