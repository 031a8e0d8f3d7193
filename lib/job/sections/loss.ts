/** The policy loss, and its correction for a sampler that differs from the learner. */

import { z } from "zod";
import { count, orShort, type Tagged, withType } from "./forms.ts";

const positive = z.number().positive();

const ratio = z
  .enum(["token", "sequence", "action"])
  .describe("What has one probability ratio. An action is an episode's turn.");
const epsilon = positive.describe("The ratio is clipped below 1 − epsilon.");

const shared = {
  ratio: ratio.default("token"),
  epsilon: epsilon.default(0.2),
  epsilonHigh: positive
    .nullable()
    .default(null)
    .describe("The ratio is clipped above 1 + this. Null takes `epsilon`."),
  delta: z
    .number()
    .gt(1)
    .nullable()
    .default(null)
    .describe("The dual clip: caps the ratio where the advantage is negative."),
  oldLogprobs: z
    .enum(["learner", "sampler"])
    .default("learner")
    .describe("Whose log-probs the ratio is taken against."),
  beta: z
    .number()
    .min(0)
    .default(0)
    .describe("The weight of the KL term against the reference."),
  weightedKl: z
    .boolean()
    .default(true)
    .describe("Multiply a token's KL term by its ratio. False is plain k3."),
  maxKl: positive
    .nullable()
    .default(null)
    .describe("A token's k3 estimate is capped here."),
  refreshEvery: count
    .nullable()
    .default(null)
    .describe("Move the reference towards the policy every so many updates."),
  refreshMix: positive
    .max(1)
    .default(0.6)
    .describe("The policy's share of a refreshed reference."),
  entropyBonus: z
    .number()
    .default(0)
    .describe("The weight of the mean entropy, which is taken off the loss."),
  topEntropyShare: positive
    .max(1)
    .default(1)
    .describe("Train only on this share of tokens, those of highest entropy."),
  offPolicyThreshold: z
    .number()
    .min(0)
    .nullable()
    .default(null)
    .describe("Mask a bad reply whose mean log-prob has fallen by more."),
  maskCutOff: z
    .boolean()
    .default(false)
    .describe("Leave replies that were cut off out of the loss."),
};

function lossOf<Type extends string, Own extends z.ZodRawShape>(
  type: Type,
  description: string,
  own: Own,
): z.ZodObject<
  { type: z.ZodLiteral<Type> } & Omit<typeof shared, keyof Own> & Own,
  z.core.$strict
> {
  const tag = z.literal(type).describe(description);
  return z.strictObject({ type: tag, ...shared, ...own }) as never;
}

const loss = z.discriminatedUnion("type", [
  lossOf("dapo", "The mean over all the step's tokens.", {}),
  lossOf("grpo", "The mean of each reply's token mean.", {}),
  lossOf("bnpo", "As `dapo`, since no loss depends on micro-batches.", {}),
  lossOf("dr_grpo", "The token sum over replies x `sampling.maxTokens`.", {}),
  lossOf("gspo", "`grpo` with one ratio for a reply, and a narrow clip.", {
    ratio: ratio.default("sequence"),
    epsilon: epsilon.default(3e-4),
  }),
  lossOf("luspo", "The mean of each reply's token sum.", {
    ratio: ratio.default("sequence"),
  }),
  lossOf("action_mean", "The mean of each group's mean over its actions.", {
    ratio: ratio.default("action"),
  }),
  lossOf("cispo", "Caps a token's weight, and keeps its gradient.", {
    epsilonHigh: positive.default(5).describe("For `cispo`, the cap itself."),
  }),
  lossOf("sapo", "A smooth gate in place of the clip.", {
    temperaturePos: positive
      .default(1)
      .describe("The gate's sharpness where the advantage is positive."),
    temperatureNeg: positive.default(1.05).describe("The same, elsewhere."),
  }),
  lossOf("vespo", "Weights a reply of ratio u by u^k exp(λ (1 − u)).", {
    ratio: z.literal("token").default("token").describe("u is their product."),
    kPos: positive.default(2).describe("k, for an advantage of 0 or more."),
    lambdaPos: positive.default(3).describe("λ, for the same."),
    kNeg: positive.default(3).describe("k, for a negative advantage."),
    lambdaNeg: positive.default(2).describe("λ, for the same."),
  }),
]);

const correction = z
  .strictObject({
    when: z
      .enum(["stale", "always", "never"])
      .default("stale")
      .describe("`stale` corrects only if `rollouts.maxStaleness` is over 0."),
    level: z
      .enum(["token", "sequence"])
      .default("token")
      .describe("A weight for each token, or their product for the reply."),
    mode: z
      .enum(["truncate", "mask"])
      .default("truncate")
      .describe("A weight out of bounds becomes the bound, or 0."),
    min: z.number().min(0).max(1).default(0).describe("The lower bound."),
    max: z
      .number()
      .min(1)
      .nullable()
      .default(2)
      .describe("The upper bound. Null sets none."),
  })
  .prefault({});

export const lossOptions = {
  loss: orShort<typeof loss, Tagged<typeof loss>>(withType("dapo"), loss)
    .prefault("dapo")
    .describe("The policy loss."),
  correction,
};
