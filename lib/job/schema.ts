/**
 * Every option of a job, with its type, default and description. Parsing fills
 * the defaults and expands the shorthands, and a parsed job parses to itself.
 * `extends`, `--set` and relative paths are dealt with before, in `load.ts`.
 */

import { z } from "zod";
import { isMapping } from "../data/values.ts";
import {
  expandData,
  expandModel,
  expandReward,
  expandRewards,
  expandSource,
  expandType,
  withRewardName,
} from "./shorthands.ts";

/** `schema`, which may also be written in the `Short` form that `expand` reads. */
function orShort<Schema extends z.ZodType, Short = string>(
  expand: (value: unknown) => unknown,
  schema: Schema,
): z.ZodType<z.output<Schema>, Short | z.input<Schema>> {
  return z.preprocess(expand, schema) as never;
}

function withType(type: string): (value: unknown) => unknown {
  return (value) => (isMapping(value) ? { type, ...value } : expandType(value));
}

const count = z.int().min(1);
const text = z.string().min(1);
const decay = z.number().min(0).lt(1);

const model = z.strictObject({
  name: text.describe("A Hub id or a folder."),
  revision: text
    .nullable()
    .default(null)
    .describe("A Hub branch, tag or commit. Null takes `main`."),
  context: count
    .nullable()
    .default(null)
    .describe("The most tokens of prompt plus reply. Null takes the model's."),
});

const source = orShort(
  expandSource,
  z.discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("file").describe("Rows from a file."),
      path: text.describe("A JSON Lines file."),
    }),
    z.strictObject({
      type: z.literal("generator").describe("Rows made from the job's seed."),
      name: z.enum(["small-sums"]).describe("The generator."),
    }),
  ]),
);

const data = z.strictObject({
  train: source.describe("The prompts to train on."),
  eval: source
    .nullable()
    .default(null)
    .describe("Held-out prompts, as `data.train`. Null turns evaluation off."),
  system: z
    .string()
    .nullable()
    .default(null)
    .describe("A system message, put before each prompt that is text."),
  fields: z
    .strictObject({
      prompt: text
        .nullable()
        .default(null)
        .describe("The prompt's column. Null looks for the usual names."),
      gold: text
        .nullable()
        .default(null)
        .describe("The gold's column. Null looks for the usual names."),
    })
    .prefault({}),
  tooLong: z
    .enum(["refuse", "skip"])
    .default("refuse")
    .describe("What to do with a prompt that does not fit the context."),
});

const rewardName = text.describe("The part's name in metrics and samples.");
const weight = z.number().default(1).describe("The part's weight in the sum.");

const reward = orShort(
  (value) => withRewardName(expandReward(value)),
  z.discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("number").describe("1 if the final answer is the gold."),
      name: rewardName.default("number"),
      weight,
    }),
    z.strictObject({
      type: z.literal("module").describe("A function of your own."),
      path: text.describe("A TypeScript or JavaScript file."),
      name: rewardName,
      weight,
      timeoutSeconds: z
        .number()
        .positive()
        .max(86_400)
        .default(10)
        .describe("The deadline of one call."),
    }),
  ]),
);

type RewardInput =
  | z.input<typeof reward>
  | { path: string; name?: string; weight?: number; timeoutSeconds?: number };

const rewards = orShort<z.ZodArray<typeof reward>, RewardInput | RewardInput[]>(
  expandRewards,
  z
    .array(reward)
    .min(1)
    .max(32)
    .superRefine((list, context) => {
      for (const [index, { name }] of list.entries()) {
        if (list.findIndex((other) => other.name === name) === index) continue;
        context.addIssue({
          code: "custom",
          path: [index],
          message: `is a second reward named "${name}". Give it another name.`,
        });
      }
    }),
);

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

/** A union member whose `type` may be left out, or be all that is written. */
type Tagged<Schema extends z.ZodType<unknown, { type: string }>> =
  z.input<Schema>["type"] | Partial<z.input<Schema>>;

const engine = z
  .strictObject({
    threads: count.max(1024).describe("Threads for tensor work."),
    kernels: z
      .enum(["avx512", "avx2", "none"])
      .describe("The CPU kernels. `none` is plain XLA."),
    microBatchTokens: count.describe("The most tokens in one backward pass."),
    recompute: z
      .boolean()
      .describe("Run layers again in the backward pass, to save memory."),
    cacheTokens: count.describe("The most tokens in the KV cache."),
  })
  .partial();

export const jobSchema = z.strictObject({
  model: orShort(expandModel, model),
  data: orShort(expandData, data),
  rewards: rewards
    .prefault(["number"])
    .describe("How replies are scored. Accuracy counts the first."),
  steps: count.default(20).describe("Optimiser steps."),
  seed: z
    .int()
    .min(0)
    .default(0)
    .describe("Seeds the data order, the adapter and sampling."),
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
  sampling: z
    .strictObject({
      temperature: z
        .number()
        .positive()
        .default(1)
        .describe("For training. Evaluation is greedy."),
      maxTokens: count.default(256).describe("A reply is cut off here."),
      ignoreStop: z
        .boolean()
        .default(false)
        .describe("Sample every reply to `maxTokens`, for benchmarks."),
    })
    .prefault({}),
  rollouts: z
    .strictObject({
      maxStaleness: z
        .int()
        .min(0)
        .max(64)
        .default(0)
        .describe("How many steps sampling may run ahead. 0 is synchronous."),
      maxTries: z
        .int()
        .min(2)
        .max(100)
        .default(4)
        .describe("A prompt whose rollout fails this often is set aside."),
      timeoutSeconds: z
        .number()
        .positive()
        .max(86_400)
        .default(1800)
        .describe("On a cluster, a batch that takes longer has failed a try."),
    })
    .prefault({}),
  correction: z
    .strictObject({
      max: z
        .number()
        .min(1)
        .default(2)
        .describe("The cap on a token's weight, when groups may be stale."),
    })
    .prefault({}),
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
  loss: orShort<typeof loss, Tagged<typeof loss>>(withType("dapo"), loss)
    .prefault("dapo")
    .describe("The policy loss."),
  optimizer: orShort<typeof optimizer, Tagged<typeof optimizer>>(
    withType("adamw"),
    optimizer,
  )
    .prefault("adamw")
    .describe("The optimiser."),
  eval: z
    .strictObject({
      limit: count
        .nullable()
        .default(null)
        .describe("Evaluate only the first so many rows. Null takes all."),
    })
    .prefault({}),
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
  precision: z
    .enum(["bf16", "float32"])
    .default("bf16")
    .describe("Of the base weights. Sums are always float32."),
  engine: engine.prefault({}),
  name: text
    .max(200)
    .nullable()
    .default(null)
    .describe("A label for a cluster's list of jobs."),
  priority: z
    .int()
    .min(-100)
    .max(100)
    .default(0)
    .describe("On a cluster, a waiting job with a higher one starts first."),
});

/** A job with defaults filled, shorthands expanded and paths made absolute. */
export type Job = z.output<typeof jobSchema>;

type WholeJob = z.input<typeof jobSchema>;

/** A job as it is written. One that extends a recipe gives only what differs. */
export type JobInput =
  | (WholeJob & { extends?: undefined })
  | (Omit<WholeJob, "model" | "data"> & {
      extends: string;
      model?: string | Partial<z.input<typeof model>>;
      data?: string | Partial<z.input<typeof data>>;
    });

export type DataSource = Job["data"]["train"];
export type RewardSettings = Job["rewards"][number];
