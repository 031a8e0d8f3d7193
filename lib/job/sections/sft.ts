/** Supervised training, which comes before GRPO and on the same weights. */

import { z } from "zod";
import { source } from "../../data/source.ts";
import { count } from "./forms.ts";
import { optimizer } from "./optimizer.ts";

const sft = z.strictObject({
  data: source.describe("Rows that end with the assistant's reply."),
  passes: z.number().positive().default(1).describe("Passes over the rows."),
  steps: count
    .nullable()
    .default(null)
    .describe("Take this many steps, in place of `sft.passes`."),
  batch: count.max(65_536).default(8).describe("Rows in a step."),
  loss: z
    .enum(["replies", "text"])
    .default("replies")
    .describe("Train on the assistant's tokens, or on all of them."),
  maxTokens: count
    .nullable()
    .default(null)
    .describe("Rows with more tokens in all are left out, and counted."),
  optimizer: optimizer.describe("As `optimizer`, for SFT."),
});

export const sftOptions = {
  sft: sft.nullable().default(null).describe("A supervised stage."),
};
