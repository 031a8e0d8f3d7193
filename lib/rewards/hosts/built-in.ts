/** The program that runs a built-in reward whose time has no bound. */

import type { SettingsOf } from "../../job/sections/rewards.ts";
import { serve } from "../../plugins/serve.ts";
import type { RewardInput, Verdict } from "../define.ts";
import { outcomeOf } from "../outcome.ts";
import type { Question } from "./reward-process.ts";

type Settings = SettingsOf<"math" | "regex" | "json">;

/** Unfinished, so that it is enough to try the settings and needs no column. */
const TRIAL: RewardInput = {
  reply: "",
  finished: false,
  prompt: "",
  messages: [],
  gold: null,
  row: {},
};

async function verdictOf(
  input: RewardInput,
  reward: Settings,
): Promise<Verdict> {
  switch (reward.type) {
    case "math":
      return (await import("../math/math.ts")).math(input);
    case "regex":
      return (await import("../built-in/regex.ts")).regex(input, reward);
    case "json":
      return (await import("../built-in/json.ts")).json(input, reward);
  }
}

serve(async (question: Question<Settings>) => {
  const input = question.type === "score" && question.inputs[0];
  const verdict = await verdictOf(input || TRIAL, question.reward);
  return input ? [outcomeOf(verdict)] : "reply";
});
