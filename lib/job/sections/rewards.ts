/** How replies are scored. */

import { basename, extname } from "node:path";
import { z } from "zod";
import { isMapping } from "../../data/values.ts";
import { orShort, text } from "./forms.ts";

/** A reward's name has no dot and no slash, so anything with one is a path. */
function isPath(text: string): boolean {
  return /[./\\]/.test(text);
}

export function expandRewards(value: unknown): unknown {
  return typeof value === "string" || isMapping(value) ? [value] : value;
}

export function expandReward(value: unknown): unknown {
  if (typeof value === "string") {
    return isPath(value) ? { type: "module", path: value } : { type: value };
  }
  return isMapping(value) && "path" in value
    ? { type: "module", ...value }
    : value;
}

/** A module's reward is named after its file, unless the job names it. */
export function withRewardName(value: unknown): unknown {
  return isMapping(value) && typeof value.path === "string"
    ? { name: basename(value.path, extname(value.path)), ...value }
    : value;
}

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

export const rewardOptions = {
  rewards: rewards
    .prefault(["number"])
    .describe("How replies are scored. Accuracy counts the first."),
};
