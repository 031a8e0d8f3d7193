/** The rewards that a submitted job may name. */

import { RECIPE_REWARDS } from "../../../recipes/rewards.ts";
import { show } from "../../data/values.ts";
import type { Problem } from "../problems.ts";
import type { RewardSettings } from "../schema.ts";
import { pluginProblems } from "./files.ts";
import { problem, type Registry, serverProblems } from "./registry.ts";

/** A new type does not compile without a case. */
export function rewardProblems(
  reward: RewardSettings,
  index: number,
  registry: Registry,
): Problem[] {
  switch (reward.type) {
    case "number":
    case "math":
    case "exact":
    case "regex":
    case "choice":
    case "json":
    case "format":
    case "length":
    case "code":
    case "environment":
      return [];
    case "recipe": {
      if (Object.hasOwn(RECIPE_REWARDS, reward.function)) return [];
      const fault = `is ${show(reward.function)}, which is no recipe's reward.`;
      return [problem(["rewards", index, "function"], fault)];
    }
    case "http":
    case "judge":
      return serverProblems(
        reward.server,
        ["rewards", index, "server"],
        registry,
      );
    case "module":
    case "python":
      return pluginProblems(reward.path, ["rewards", index, "path"], registry);
  }
}
