import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadData } from "../../lib/data/dataset.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { packageRoot } from "../../lib/package.ts";
import { number, readGold } from "../../lib/rewards/number.ts";

const score = (text: string, gold: string | null) =>
  number({ reply: text, finished: true, gold }).score;

test.each([
  ["$3.50", "3.5"],
  ["1,000", "1000"],
  ["1000", "$1,000.00"],
  ["It costs ₹1,00,000.", "100000"],
  ["1\u202f234\u00a0567 €", "1234567"],
  ["12 + 30 = 42.", "42"],
  ["Well...42", "42"],
  ["About .5", "1/2"],
  ["７２", "72"],
  ["50%", "50"],
  ["1.5e3", "1500"],
  ["0.0000001", "1e-7"],
  ["25 cm^2", "25"],
  ["It is −4.", "-4"],
  ["3 - 7 = -4", "-4"],
  ["3 - 7 = - 4", "-4"],
  ["a loss of -$5", "-5"],
  ["a loss of $-5", "-5"],
  ["7 - 3", "3"],
  ["7-3", "3"],
  ["7 -3", "3"],
  ["Result:\n- 3", "3"],
  ["6/8", "0.75"],
  ["2 1/2 cups", "2.5"],
  ["2½ cups", "2.5"],
  ["\\boxed{-2\\frac{1}{2}}", "-2.5"],
  ["\\boxed{\\dfrac{-3}{4}}", "-0.75"],
  ["\\boxed{\\frac12}", "0.5"],
  ["\\boxed{\\$1{,}250} after 3 days", "1250"],
  ["\\boxed{10,\\!000}", "10000"],
  ["\\boxed{90^\\circ}", "90"],
  ["\\boxed{12 \\text{ cm}^2}", "12"],
  ["\\boxed{3 + 4 = 7}", "7"],
  ["\\boxed{5}, no: \\boxed{6}", "6"],
  ["<answer>\n18\n</answer> in 2 steps", "18"],
  ["#### 72\nThat took 2 steps.", "72"],
  ["#### 1. Add\n3 + 4 = 7", "7"],
  ["#### Step 1\n3 + 4 = 7", "7"],
  ["The answer is 4, because 7 - 4 = 3.", "4"],
  ["The answer is 5. No, the answer is **6**. See step 2.", "6"],
  ["The answer is 3 + 4 = 7 in 1 step.", "7"],
  ["The answer is -7. That is 1 way.", "-7"],
  ["**Final Answer:**\n\n$12 (3 boxes of 4)", "12"],
  ["The answer is **12** (3 boxes of 4).", "12"],
  ["The answer is not 5. It is 6.", "6"],
  ["The answer to 3 + 4 is 7.", "7"],
  ["Answer:\n1. Add them.\n2. We get 7.", "7"],
  ["<think>\\boxed{5}?</think> It is 6.", "6"],
  ["7", "Adding gives $\\boxed{7}$."],
  ["105263157894736849", "105263157894736849"],
])("%j is right against %s", (reply, gold) => {
  expect(score(reply, gold)).toBe(1);
});

test.each([
  ["", "0"],
  ["2,5", "25"],
  ["2,5", "5"],
  ["7 - 3", "-3"],
  ["-3", "3"],
  ["\\boxed{- 3}", "3"],
  ["142", "42"],
  ["0.333", "1/3"],
  ["1/0", "0"],
  ["2^3", "3"],
  ["2**3", "23"],
  ["\\boxed{n + 1}", "1"],
  ["42, or maybe 43", "42"],
  ["\\boxed{41} 42", "42"],
  ["\\boxed{3, 4}", "3"],
  ["\\boxed{3, 4}", "4"],
  ["\\boxed{\\sqrt{2}}", "2"],
  ["\\boxed{2\\pi}", "2"],
  ["\\boxed{2x}", "2"],
  ["\\boxed{\\frac{\\pi}{2}}", "2"],
  ["<answer></answer> 5", "5"],
  ["The answer is 3 or 4.", "3"],
  ["The answer is 3 or 4.", "4"],
  ["The answer is 7 - 3", "7"],
  ["7^{7^{7^{7}}}", "12"],
  ["7^{7^{7^{7}}}", "7"],
  ["105263157894736849", "105263157894736848"],
  ["0.10000000000000001", "0.1"],
])("%j is wrong against %s", (reply, gold) => {
  expect(score(reply, gold)).toBe(0);
});

test("a reply that was cut off earns nothing", () => {
  const text = "so far we have 36, and next";
  expect(number({ reply: text, finished: false, gold: "36" })).toEqual({
    score: 0,
    reason: "cut off",
  });
  expect(score(text, "36")).toBe(1);
});

test.each([null, "Paris", "x + 1", "\\sqrt{2}", "(3, 4)", "2,5", "1e9999"])(
  "the gold %j cannot be scored against",
  (gold) => expect(score("1", gold)).toBeNull(),
);

test("any integer is read exactly, plain or grouped", () => {
  const frame = fc.constantFrom(
    "_",
    "So _.",
    "\\boxed{_}",
    "Answer: _ (1 try)",
  );
  const property = fc.property(
    fc.bigInt(),
    frame,
    fc.boolean(),
    (n, f, group) => {
      const reply = f.replace("_", group ? n.toLocaleString("en") : `${n}`);
      expect([score(reply, `${n}`), score(reply, `${n + 1n}`)]).toEqual([1, 0]);
    },
  );
  fc.assert(property, { seed: 0 });
});

test("equal answers are reported alike, for a majority vote", () => {
  const answers = [
    "0.75",
    "6/8",
    "\\boxed{\\frac34}",
    "-$1,200.00",
    "None.",
  ].map((reply) => number({ reply, finished: true, gold: "1" }).answer);
  expect(answers).toEqual(["3/4", "3/4", "3/4", "-1200", undefined]);
});

// At a million characters, a pattern that is quadratic would not finish.
test.each([
  ..."9 , . 1, 1. 1/ - ( { # = $".split(" "),
  ...["\\boxed{", "<answer>", "\\frac{1", "answer is ", "1 + ", " 100", " "],
  ...["answer is [[[[[[[[[[[[[[[[[[[[[[[[", "answer:\\text\\text\\text{x =x="],
])("a reply of %j over and over is scored", (piece) => {
  const flood = piece.repeat(2 ** 20 / piece.length);
  for (const start of [
    "",
    "The answer is 1",
    "The answer is 1 + ",
    "\\boxed{",
  ]) {
    expect(score(`${start}${flood}x 7`, "123")).toBe(0);
  }
  expect(readGold(`${flood}x 7`)).toBeNull();
});

test("GSM8K's solutions are right against their gold, and not against 1 more", async ({
  skip,
}) => {
  const folder = join(packageRoot, "../shared/data/gsm8k");
  skip(!existsSync(folder), "GSM8K is not on this machine");
  const data = { train: "train.jsonl", eval: "test.jsonl" };
  const splits = await loadData(resolveJob({ model: "a/b", data }, folder));
  const rows = [...splits.train, ...splits.eval];
  const right = (offset: number) =>
    rows.filter(({ columns, gold }) => {
      const other = `${Number(gold?.replaceAll(",", "")) + offset}`;
      return score(`${columns.answer}`, offset ? other : gold) === 1;
    });
  expect([rows.length, right(0).length, right(1).length]).toEqual([
    8792, 8792, 0,
  ]);
});
