/** The program that runs one user's TypeScript or JavaScript reward. */

import { isMapping } from "../../data/values.ts";
import { CohortError } from "../../errors.ts";
import { importPlugin } from "../../plugins/import.ts";
import { serve } from "../../plugins/serve.ts";
import type { Reward, RewardInput } from "../define.ts";
import { outcomesOf } from "../outcome.ts";

export type Question =
  | { type: "load"; path: string; name?: string }
  | { type: "score"; inputs: RewardInput[] };

let path = "";
let reward: Reward;

serve(
  async (question: Question) => {
    if (question.type === "score") return outcomesOf(reward, question.inputs);
    path = question.path;
    reward = asReward(await importPlugin(path, question.name), question.name);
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
