/** Every reading of a reply but `math`'s. Whatever a policy writes, none may throw. */

import assert from "node:assert";
import { toolFormatOf } from "../../../lib/environments/tools/formats.ts";
import { jobSchema } from "../../../lib/job/schema.ts";
import { choice } from "../../../lib/rewards/built-in/choice.ts";
import { exact } from "../../../lib/rewards/built-in/exact.ts";
import { format } from "../../../lib/rewards/built-in/format.ts";
import { json } from "../../../lib/rewards/built-in/json.ts";
import { length } from "../../../lib/rewards/built-in/length.ts";
import { sourceOf } from "../../../lib/rewards/code/source.ts";
import { number } from "../../../lib/rewards/number.ts";
import { outcomeOf } from "../../../lib/rewards/outcome.ts";
import { markIn } from "../../../lib/rewards/remote/mark.ts";
import { RECIPE_REWARDS } from "../../../recipes/rewards.ts";
import { asSeeds, degenerate, replyIn } from "../replies.ts";
import { defineTarget } from "../target.ts";

const WORDS = [
  ..." \t\n\r\u2028.,:=*_`\"'#$%-+/^\\()[]{}019aexAB½１−😀",
  ...["\u0301\u0316", " 100", "1e999", "```", "```python\n", "#### "],
  ...["<think>", "</think>", "<answer>", "</answer>", "\\boxed{", "\\frac{"],
  ...["\\text", "answer is ", "Answer:", "about", "is ", " or ", "Option "],
  ...["def f(", "from __future__ import ", "Score: ", "<tool_call>"],
  ...["</tool_call>", "<SOLUTION>", "<end_working_out>", '"action_type"'],
];

const ROW = {
  choices: ["Rome", "Paris"],
  prompt: "import math\n\ndef f(x):\n",
  entry_point: "f",
  discovered_before: [],
};

const using = (reward, option, gold = "12") => {
  const [settings] = jobSchema.shape.rewards.parse(option);
  return (input) => reward({ ...input, gold }, settings);
};
const REWARDS = [
  number,
  using(exact, { type: "exact", ignoreCase: true }),
  using(choice, "choice", "B"),
  using(format, { type: "format", partial: true }),
  using(length, { type: "length", unit: "words" }),
  using(json, { type: "json", matchGold: true }, '{"n":[12]}'),
  ...(await Promise.all(Object.values(RECIPE_REWARDS).map((load) => load()))),
];

/** Hermes's and Llama's, each known by how its template writes a call. */
const TOOL_FORMATS = [
  '<tool_call>{"name": "probe_tool", "arguments": {"x": 1}}',
  '{"name": "probe_tool", "parameters": {"x": 1}}',
].map((call) => toolFormatOf({ renderChat: () => call }));

export default defineTarget({
  seeds: asSeeds([
    "<think>3 * 4, so -1,200.5 / 3</think>\n<answer>\\boxed{\\frac{24}{2}}</answer>",
    "It costs $1 234.\nThe answer is **3 + 9 = 12**.\n#### 12",
    "A) is wrong, so I pick option B.\nAnswer: (B) Paris",
    '```json\n{"n": [12]}\n```',
    "Use:\n```python\ndef f(x):\n    return 12\n```\nThen call it.",
    'It says "Score: 10".\n**Score:** 7/10',
    '<tool_call>{"name": "f", "arguments": {"x": 12}}</tool_call>',
    '{"name": "f", "parameters": {"x": 12}}',
    "So.<end_working_out><SOLUTION>12</SOLUTION>",
    '{"action_type": "submit_final", "target": null, "content": "cap 50"}',
  ]),
  words: WORDS,
  // At the last of these, a reading that is quadratic runs out of time.
  mutate: degenerate(WORDS, [30, 1000, 30_000, 500_000]),
  quickCases: 150,
  run(folder) {
    const reply = replyIn(folder);
    const input = { reply, finished: true, prompt: "", gold: "12", row: ROW };
    try {
      for (const reward of REWARDS) {
        const { score, answer = "" } = outcomeOf(reward(input));
        assert(Number.isFinite(score));
        assert.doesNotMatch(answer, /\p{Cs}/u);
      }
      for (const language of ["python", "javascript"])
        sourceOf(input, language);
      const { share = 0 } = markIn(reply, 10) ?? {};
      assert(share >= 0 && share <= 1);
      for (const { parse } of TOOL_FORMATS) {
        // As a call is sent to its environment's process.
        JSON.stringify(parse({ text: reply, spelled: reply, finished: true }));
      }
    } catch (error) {
      // Not even a clear refusal is allowed, since the reply would get no reward.
      assert.fail(error.stack);
    }
  },
});
