/** What is trained, by which optimiser, and how often it is saved. */

import { z } from "zod";
import { count, orShort, type Tagged, withType } from "./forms.ts";

const decay = z.number().min(0).lt(1);

const optimizer = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("adamw").describe("Adam with decoupled weight decay."),
    learningRate: z.number().min(0).default(1e-4).describe("Held constant."),
    betas: z
      .tuple([decay, decay])
      .default([0.9, 0.999])
      .describe("The decay of the first and second moments."),
    epsilon: z
      .number()
      .positive()
      .default(1e-8)
      .describe("Added to the root of the second moment."),
    weightDecay: z.number().min(0).default(0).describe("Decoupled decay."),
    maxGradNorm: z
      .number()
      .positive()
      .default(1)
      .describe("A larger gradient is scaled down to this norm."),
  }),
]);

export const weightOptions = {
  lora: z
    .strictObject({
      rank: count.max(1024).default(16).describe("On all linear layers."),
      alpha: z
        .number()
        .positive()
        .default(32)
        .describe("The adapter's output is scaled by alpha / rank."),
    })
    .prefault({}),
  optimizer: orShort<typeof optimizer, Tagged<typeof optimizer>>(
    withType("adamw"),
    optimizer,
  )
    .prefault("adamw")
    .describe("The optimiser."),
  checkpoint: z
    .strictObject({
      everySeconds: z
        .number()
        .positive()
        .default(60)
        .describe("Save at least this often, at the end of a step."),
      everySteps: count
        .nullable()
        .default(null)
        .describe("Also save after every so many steps."),
      keep: count.default(2).describe("How many of the newest are kept."),
    })
    .prefault({}),
};
