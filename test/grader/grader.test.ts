import { describe, expect, test } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { graderFor, ROW } from "./setup.ts";

describe("a module is loaded with no build step", () => {
  const ESM = `import { defineReward } from "cohort-rl";
    export default defineReward(({ reply }) => reply.length);`;
  const COMMONJS = `const { defineReward } = require("cohort-rl");
    module.exports = defineReward(({ reply }) => reply.length);`;
  const TYPED = `import { defineReward, type RewardInput } from "cohort-rl";
    import { Unit } from "./unit";
    const unit = await Promise.resolve(Unit.One);
    export default defineReward(async (i: RewardInput) => i.reply.length * unit);`;

  test.each([
    ["r.ts", "none", ESM],
    ["r.ts", "none", TYPED],
    ["r.ts", "module", TYPED],
    ["r.js", "commonjs", ESM],
    ["r.js", "none", `${ESM}\nawait 0;`],
    ["r.js", "none", COMMONJS],
    ["r.js", "module", COMMONJS],
    ["r.mjs", "commonjs", ESM],
    ["r.cjs", "module", COMMONJS],
  ])("%s where the package type is %s (%#)", async (name, type, source) => {
    const { grade } = graderFor(name, {
      [name]: source,
      "unit.ts": "export enum Unit { One = 1 }",
      ...(type !== "none" && { "package.json": JSON.stringify({ type }) }),
    });
    expect(await grade("abc")).toEqual([
      { reward: 3, parts: { r: 3 }, correct: true },
    ]);
  });

  test.each([
    ["absent.ts", "", "there is no such file"],
    ["R.TS", "export default () => 1", "end in .ts, in lower case"],
    ["r.rb", "def r; end", "must be a TypeScript or JavaScript file"],
    ["r.ts", "export default (", "r.ts:1:16"],
    ["r.ts", "export const r = () => 1", "its default export must be"],
    ["r.mjs", "\nthrow new Error('no key')", "no key (r.mjs, line 2)"],
    ["r.mjs", "import 'left-out'", "left-out"],
  ])("or check says why not: %s, %j", async (name, source, message) => {
    const { grader, rewards } = graderFor(
      name,
      source ? { [name]: source } : {},
    );
    const checking = grader.check(rewards);
    await expect(checking).rejects.toThrow(message);
    await expect(checking).rejects.toBeInstanceOf(InputError);
  });
});

test("a reward sees the reply, the prompt and every column", async () => {
  const expected = {
    reply: "hi",
    finished: true,
    prompt: "And now?",
    messages: ROW.messages,
    gold: "4",
    row: { level: 2 },
  };
  const { grade } = graderFor("r.mjs", {
    "r.mjs": `import { deepStrictEqual } from "node:assert";
      export default (input) => !deepStrictEqual(input, ${JSON.stringify(expected)});`,
  });
  expect(await grade("hi")).toEqual([
    { reward: 1, parts: { r: 1 }, correct: true },
  ]);
});

test("a score is a number, a boolean or null, and all else is an error", async () => {
  const { grade } = graderFor("r.mjs", {
    "r.mjs": `const values = [0.5, true, false, null, NaN, undefined, "1", Infinity, {}];
      export default ({ reply }) => values[reply];`,
  });
  const grades = await grade(..."012345678");
  expect(grades.map(({ reward }) => reward)).toEqual([
    ...[0.5, 1, 0],
    ...Array(6).fill(null),
  ]);
  expect(
    grades.map(({ error }) => error?.match(/returned (.*?)\./)?.[1]),
  ).toEqual([
    ...Array(5).fill(undefined),
    ...["undefined", "'1'", "Infinity", "{}"],
  ]);
});

test("a verdict's parts, reason and answer reach the grade, and are checked", async () => {
  const { grade } = graderFor("r.mjs:mine", {
    "r.mjs": "export const mine = ({ reply }) => JSON.parse(reply);",
  });
  const verdicts = [
    {
      score: 2,
      parts: { a: true, b: null },
      reason: "near",
      answer: 7,
      correct: false,
    },
    { score: 1, parts: { a: "1" } },
  ];
  expect(
    await grade(...verdicts.map((one) => JSON.stringify(one))),
  ).toMatchObject([
    {
      reward: 2,
      parts: { mine: 2, "mine/a": 1, "mine/b": null },
      reasons: { mine: "near" },
      answer: "7",
      correct: false,
    },
    { reward: null, error: expect.stringContaining('for the part "a"') },
  ]);
});

test("a group reward sees all the replies, and owes a score to each", async () => {
  const { grade } = graderFor("r.ts", {
    "r.ts": `export default {
      group: async (inputs) => inputs.slice(0, 3).map(({ reply }) =>
        inputs.filter((other) => other.reply === reply).length) };`,
  });
  const grades = await grade("a", "b", "a");
  expect(grades.map(({ reward }) => reward)).toEqual([2, 1, 2]);
  expect(await grade(..."abcd")).toMatchObject(
    Array(4).fill({
      reward: null,
      error: expect.stringContaining("4 scores, one for each reply, not 3"),
    }),
  );
});

test("parts are weighted and summed, and the first decides what is correct", async () => {
  const { grade } = graderFor(
    [
      { type: "number", weight: 0.5 },
      { path: "r.mjs", name: "style", weight: 2 },
    ],
    {
      "r.mjs": `export default ({ reply }) => {
        if (reply === "4!") throw new RangeError("too loud");
        return reply === "4?" ? null : 3;
      };`,
    },
  );
  expect(await grade("4", "5", "4?", "4!")).toEqual([
    { reward: 6.5, parts: { number: 1, style: 3 }, correct: true, answer: "4" },
    { reward: 6, parts: { number: 0, style: 3 }, correct: false, answer: "5" },
    {
      reward: 0.5,
      parts: { number: 1, style: null },
      correct: true,
      answer: "4",
    },
    {
      reward: null,
      parts: { number: 1, style: null },
      correct: true,
      answer: "4",
      error: 'Reward "style": RangeError: too loud (r.mjs, line 2)',
    },
  ]);
});
