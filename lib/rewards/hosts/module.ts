/** The program that runs a user's TypeScript or JavaScript rewards. */

import { isMapping } from "../../data/values.ts";
import { CohortError } from "../../errors.ts";
import type { SettingsOf } from "../../job/sections/rewards.ts";
import { importPlugin } from "../../plugins/import.ts";
import { serve } from "../../plugins/serve.ts";
import type { Reward } from "../define.ts";
import { outcomesOf } from "../outcome.ts";
import type { Question } from "./reward-process.ts";

let path = "";
const rewards = new Map<string | undefined, Reward>();

serve(
  async (question: Question<SettingsOf<"module">>) => {
    const name = question.reward.function;
    path = question.reward.path;
    const reward =
      rewards.get(name) ?? asReward(await importPlugin(path, name), name);
    rewards.set(name, reward);
    if (question.type === "score") return outcomesOf(reward, question.inputs);
    return typeof reward === "function" ? "reply" : "group";
  },
  () => path,
);

function asReward(value: unknown, name: string | undefined): Reward {
  const scoring = isMapping(value) ? value.group : value;
  if (typeof scoring === "function") return value as Reward;
  const exported = name ? `export ${name}` : "default export";
  throw new CohortError(
    `its ${exported} must be a function, or an object with a \`group\` function: export default ({ reply, gold }) => reply === gold`,
  );
}
