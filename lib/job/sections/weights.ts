/** What is trained, by which optimiser, and how often it is saved. */

import { z } from "zod";
import { isMapping } from "../../data/values.ts";
import { MAX_RANK } from "../../model/adapter.ts";
import { PROJECTIONS } from "../../model/architecture.ts";
import { count, expandType, text } from "./forms.ts";
import { interval } from "./interval.ts";
import { optimizer } from "./optimizer.ts";

const module = z.enum(PROJECTIONS.map((name) => `${name}_proj` as const));

export const lora = z.strictObject({
  rank: count.max(MAX_RANK).default(16).describe("Of each pair of matrices."),
  alpha: z
    .number()
    .positive()
    .default(32)
    .describe("The adapter's output is scaled by alpha / rank."),
  targets: z
    .union([z.literal("all-linear"), z.array(module).min(1)])
    .default("all-linear")
    .describe("The adapted modules, by PEFT's names, such as `q_proj`."),
  dropout: z
    .number()
    .min(0)
    .lt(1)
    .default(0)
    .describe("The share of the adapter's inputs dropped in training passes."),
  rslora: z.boolean().default(false).describe("Scale by alpha / √rank."),
  from: text
    .nullable()
    .default(null)
    .describe(
      "A PEFT adapter's folder to start from. It sets the rank, alpha, targets and scaling, and is the reference.",
    ),
});

export const weightOptions = {
  lora: lora
    .nullable()
    .prefault({})
    .describe("The adapter that is trained. Null trains all weights."),
  optimizer,
  checkpoint: z
    .strictObject({
      everySeconds: z
        .number()
        .positive()
        .default(60)
        .describe(
          "Save at least this often, at the end of a step. With `lora: null` the default is 900.",
        ),
      every: interval
        .nullable()
        .default(null)
        .describe(
          "Also save so often. A number counts steps, those of SFT too.",
        ),
      keep: count.default(2).describe("How many of the newest are kept."),
      best: z
        .boolean()
        .default(false)
        .describe("Also keep the one with the best evaluation, as `best/`."),
    })
    .prefault({}),
};

/** All weights move a model far more for each step, and take far longer to save. */
const ALL_WEIGHTS = { grpoRate: 1e-6, sftRate: 2e-5, everySeconds: 900 };

/** A job's unparsed options, with the defaults that `lora: null` changes. */
export function withWeightDefaults(options: unknown): unknown {
  if (!isMapping(options) || options.lora !== null) return options;
  const filled = (section: unknown = {}, defaults: object): unknown =>
    isMapping(section) ? { ...defaults, ...section } : section;
  const { grpoRate, sftRate, everySeconds } = ALL_WEIGHTS;
  const withRate = (
    stage: Record<string, unknown>,
    learningRate: number,
  ): object => ({
    ...stage,
    optimizer: filled(expandType(stage.optimizer), { learningRate }),
  });
  return {
    ...withRate(options, grpoRate),
    ...(isMapping(options.sft) && { sft: withRate(options.sft, sftRate) }),
    checkpoint: filled(options.checkpoint, { everySeconds }),
  };
}
