/** The rewards that a submitted job may name. */

import { show } from "../../data/values.ts";
import type { Problem } from "../problems.ts";
import { registeredFile } from "../registered.ts";
import type { RewardSettings } from "../schema.ts";
import { problem, type Registry } from "./registry.ts";

/** A new type does not compile without a case. */
export function rewardProblems(
  reward: RewardSettings,
  index: number,
  { pluginsFolder }: Registry,
): Problem[] {
  switch (reward.type) {
    case "number":
      return [];
    case "module": {
      if (registeredFile(pluginsFolder, reward.path)) return [];
      const fault = `is ${show(reward.path)}, which is not a plug-in that the operator has registered. A submitted job cannot bring code: ask for the file to be put in COHORT_PLUGINS_DIR, and give its name within that folder.`;
      return [problem(["rewards", index, "path"], fault)];
    }
  }
}
