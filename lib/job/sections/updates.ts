/** How groups become updates: the batch, the advantages and the loss. */

import { z } from "zod";
import { count, orShort, type Tagged, withType } from "./forms.ts";

const clipped = {
  epsilon: z
    .number()
    .positive()
    .default(0.2)
    .describe("The probability ratio is clipped to 1 ± epsilon."),
  beta: z
    .number()
    .min(0)
    .default(0)
    .describe("The weight of the KL term against the base model."),
};

const loss = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("dapo").describe("The mean over all the step's tokens."),
    ...clipped,
  }),
  z.strictObject({
    type: z.literal("grpo").describe("The mean of each reply's token mean."),
    ...clipped,
  }),
]);

export const updateOptions = {
  steps: count.default(20).describe("Optimiser steps."),
  batch: z
    .strictObject({
      prompts: count.max(65_536).default(8).describe("Groups in a step."),
      replies: z
        .int()
        .min(2)
        .max(4096)
        .default(8)
        .describe("Replies in a group."),
    })
    .prefault({}),
  loss: orShort<typeof loss, Tagged<typeof loss>>(withType("dapo"), loss)
    .prefault("dapo")
    .describe("The policy loss."),
  correction: z
    .strictObject({
      max: z
        .number()
        .min(1)
        .default(2)
        .describe("The cap on a token's weight, when groups may be stale."),
    })
    .prefault({}),
};
