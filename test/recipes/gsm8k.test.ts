import { describe, expect, test } from "vitest";
import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import { loadJob } from "../../lib/job/load.ts";
import { converted, generated, graderOf } from "./harness.ts";

const grade = graderOf("gsm8k");

describe("the reward", () => {
  test.each([
    ["<ANSWER>$1,200.00 each</ANSWER>", 1.1],
    ["<answer>7</answer><answer>1200</answer>", 1.1],
    ["<answer>\n€1200\n</answer> and <answer>7", 1.1],
    ["<answer>1200.0000001</answer>", 1.1],
    ["<answer>2*600=1200</answer>", 0.1],
    ["<answer>-1200</answer>", 0.1],
    ["1200", 0],
    ["<answer>1200</answer><answer>x</answer>", 0],
    ["</answer>1200<answer>", 0],
  ])("%j against 1200 is %d", async (reply, reward) => {
    expect((await grade(reply, "1200")).reward).toBe(reward);
  });

  test("reads .5 as 5, and reports format and correctness apart", async () => {
    expect(await grade("<answer>.5</answer>", "0.5")).toMatchObject({
      answer: "5",
      correct: false,
      parts: { "gsm8k/format": 1, "gsm8k/correct": 0 },
    });
  });

  test.each([null, "twelve"])("the gold %j is an error", async (gold) => {
    expect(await grade("<answer>12</answer>", gold)).toMatchObject({
      reward: null,
      error: expect.stringContaining("needs a number"),
    });
  });
});

test("advantages are scaled by the group's population deviation", async () => {
  const { advantages, rewards } = loadJob("gsm8k");
  const replies = ["<answer>7</answer>", "<answer>8</answer>", "7", ""];
  const grades = await Promise.all(replies.map((reply) => grade(reply, "7")));
  expect(batchAdvantages(advantages, rewards, [grades])).toEqual([
    [1.7253, -0.4313, -0.647, -0.647].map((value) => expect.closeTo(value, 4)),
  ]);
});

describe("the data", () => {
  const row = {
    question: "A crate holds 600 nails. How many do two hold?",
    answer: "Two hold 2*600=<<2*600=1200>>1,200 nails.\n#### 1,200",
  };

  test("a problem has the recipe's system message, and a gold without commas", async () => {
    expect(await converted("gsm8k", row)).toEqual({
      messages: [
        { role: "system", content: loadJob("gsm8k").data.system },
        { role: "user", content: row.question },
      ],
      problem: row.question,
      answer: "1200",
      operation: "gsm8k",
    });
  });

  test("a demonstration drops the calculator's notes and tags its answer", async () => {
    const { messages } = await converted("gsm8k-sft", row, "Be brief.");
    expect(messages.map(({ content }) => content)).toEqual([
      "Be brief.",
      row.question,
      "Two hold 2*600=1,200 nails.\n<answer>1200</answer>",
    ]);
  });

  test("a row of another set is refused with the cause", async () => {
    await expect(converted("gsm8k", { text: "" })).rejects.toThrow(
      'column "question". The row has "text"',
    );
    await expect(
      converted("gsm8k", { ...row, answer: "1200" }),
    ).rejects.toThrow("####");
  });

  test("sums are 20 seeded problems on -100 to 100", async () => {
    expect(await generated("sums")).toHaveLength(20);
    expect(await generated("sums")).toEqual(await generated("sums"));
    expect(await generated("sums")).not.toEqual(
      await generated("sums", {}, { seed: 1 }),
    );
    const operands = [];
    for (const { problem, answer } of await generated("sums", { rows: 2000 })) {
      const [, a, sign, b] = /(-?\d+) ([+-]) (-?\d+)/.exec(problem);
      expect(answer).toBe(sign === "+" ? +a + +b : a - b);
      operands.push(+a, +b);
    }
    expect([Math.min(...operands), Math.max(...operands)]).toEqual([-100, 100]);
  });

  test.each([
    [0, 1],
    [1, 0],
  ])("with slips %d, the warm-up's format is %d", async (slips, format) => {
    for (const { messages } of await generated("gsm8k-warm-up", { slips })) {
      const { parts } = await grade(messages.at(-1).content, "0");
      expect(parts["gsm8k/format"]).toBe(format);
    }
  });
});
