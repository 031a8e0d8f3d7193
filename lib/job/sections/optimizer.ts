/** The optimiser and its schedule, for GRPO and for a supervised stage alike. */

import { z } from "zod";
import { count, orShort, type Tagged, withType } from "./forms.ts";

const decay = z.number().min(0).lt(1);

const moments = {
  betas: z
    .tuple([decay, decay])
    .default([0.9, 0.999])
    .describe("The decay of the first and second moments."),
  // Any smaller is 0 to float32 arithmetic, and would let 0 be divided by 0.
  epsilon: z
    .number()
    .min(1e-30)
    .default(1e-8)
    .describe("Added to the root of the second moment."),
};

const common = {
  learningRate: z
    .number()
    .min(0)
    .default(1e-4)
    .describe(
      "The schedule's peak. With `lora: null` the default is 1e-6, or 2e-5 for SFT.",
    ),
  schedule: z
    .enum(["constant", "linear", "cosine"])
    .default("constant")
    .describe("How the rate falls to 0 after the warm-up, if at all."),
  warmupUpdates: z
    .int()
    .min(0)
    .default(0)
    .describe("Updates over which the rate rises from 0."),
  warmupShare: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe("The same as a share of all updates, if `warmupUpdates` is 0."),
  weightDecay: z
    .number()
    .min(0)
    .default(0)
    .describe("Decoupled decay, of all but biases and norms."),
  maxGradNorm: z
    .number()
    .positive()
    .nullable()
    .default(1)
    .describe("A larger gradient is scaled down to this norm. Null is off."),
  maxNonFinite: count
    .default(5)
    .describe("So many non-finite updates in a row end the job."),
};

const kinds = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("adamw").describe("Adam with decoupled weight decay."),
    ...common,
    ...moments,
  }),
  z.strictObject({
    type: z.literal("adamw8bit").describe("AdamW with its moments at 8 bits."),
    ...common,
    ...moments,
  }),
  z.strictObject({
    type: z
      .literal("muon")
      .describe("Muon for the layers' matrices, and AdamW for the rest."),
    ...common,
    momentum: decay.default(0.95).describe("The decay of Muon's momentum."),
    nesterov: z.boolean().default(true).describe("Look a step ahead."),
    scale: z
      .enum(["adamw", "original"])
      .default("adamw")
      .describe(
        "A matrix's step is scaled by 0.2 √max(rows, columns), so that AdamW's rates suit, or else by √max(1, rows / columns).",
      ),
    adamw: z
      .strictObject({
        learningRate: z
          .number()
          .min(0)
          .nullable()
          .default(null)
          .describe("For embeddings, head and vectors. Null takes Muon's."),
        ...moments,
      })
      .prefault({}),
  }),
]);

export const optimizer = orShort<typeof kinds, Tagged<typeof kinds>>(
  withType("adamw"),
  kinds,
)
  .prefault("adamw")
  .describe("The optimiser.");
