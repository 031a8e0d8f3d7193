/** How replies are scored. */

import { basename, extname } from "node:path";
import { z } from "zod";
import { isMapping } from "../../data/values.ts";
import { isPath, orShort } from "./forms.ts";
import { OWN_REWARDS } from "./own-rewards.ts";
import { BUILT_IN_REWARDS } from "./reward-types.ts";

export function expandRewards(value: unknown): unknown {
  return typeof value === "string" || isMapping(value) ? [value] : value;
}

export function expandReward(value: unknown): unknown {
  if (typeof value === "string") {
    return isPath(value) ? expandReward({ path: value }) : { type: value };
  }
  if (!isMapping(value) || !("path" in value)) return value;
  // `rewards.py:brevity` names a function of the file.
  const [, path = value.path, name] =
    /^(.+\.\w+):([\p{ID_Continue}$]+)$/u.exec(String(value.path)) ?? [];
  const type = /\.py$/i.test(String(path)) ? "python" : "module";
  return { type, ...(name && { function: name }), ...value, path };
}

/** A reward is named after its function or its file, unless the job names it. */
function withRewardName(value: unknown): unknown {
  if (!isMapping(value)) return value;
  const { path, function: name } = value;
  if (typeof name === "string") return { name, ...value };
  return typeof path === "string"
    ? { name: basename(path, extname(path)), ...value }
    : value;
}

const reward = orShort(
  (value) => withRewardName(expandReward(value)),
  z.discriminatedUnion("type", [...BUILT_IN_REWARDS, ...OWN_REWARDS]),
);

export type SettingsOf<Type> = Extract<z.output<typeof reward>, { type: Type }>;

type RewardInput =
  | z.input<typeof reward>
  | { type: "recipe"; function: string; weight?: number }
  | {
      path: string;
      function?: string;
      options?: Record<string, unknown>;
      name?: string;
      weight?: number;
      timeoutSeconds?: number;
    };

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
