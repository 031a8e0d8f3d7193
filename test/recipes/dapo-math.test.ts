import { describe, expect, test } from "vitest";
import { loadJob } from "../../lib/job/load.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { converted, generated, graderOf } from "./harness.ts";

const grade = graderOf("dapo-math");
const matching = (guess) =>
  `So.<end_working_out>\n<SOLUTION>${guess}</SOLUTION>`;

async function rewards(reply, gold = "1000") {
  const { parts, reward } = await grade(reply, gold);
  return [parts.format, parts.tags, parts.answer, parts.number, reward];
}

describe("the rewards", () => {
  test.each([
    ["1000", [3, 1.5, 5, 3.5, 13]],
    [" 1000 ", [3, 1.5, 3.5, 3.5, 11.5]],
    ["1100", [3, 1.5, 2, -1.5, 5]],
    ["1,000", [3, 1.5, 2, 3.5, 10]],
    ["ten", [3, 1.5, -4.5, -2.5, -2.5]],
    ["900", [3, 1.5, 2, -1.5, 5]],
    ["1200", [3, 1.5, 1.5, -1.5, 4.5]],
    ["799.99", [3, 1.5, -2.5, -1.5, 0.5]],
    ["-1000", [3, 1.5, -2.5, -1.5, 0.5]],
    ["1.0.0", [3, 1.5, -4.5, 0, 0]],
    ["", [0, 1.5, -2, -2.5, -3]],
  ])("the guess %j against 1000 gives %j", async (guess, expected) => {
    expect(await rewards(matching(guess))).toEqual(expected);
  });

  test.each([
    ["1000", [0, -3, -2, -2.5, -7.5]],
    [`${matching(1000)} \n<|endoftext|>`, [3, 1.5, 5, 3.5, 13]],
    [`${matching(1000)}\nAnd more.`, [0, 1.5, -2, 3.5, 3]],
    [`<SOLUTION>1000<end_working_out></SOLUTION>`, [0, 1.5, -2, 3.5, 3]],
    [`<end_working_out>${matching(1000)}`, [3, 0, 5, 3.5, 11.5]],
    [matching(1000).toLowerCase(), [0, -1.5, -2, -2.5, -6]],
  ])("the reply %j gives %j", async (reply, expected) => {
    expect(await rewards(reply)).toEqual(expected);
  });

  test.each([
    ["105263157894736849", "105263157894736848", [2, -1.5]],
    ["-95", "-100", [2, -1.5]],
    ["0.0", "0", [-4.5, 3.5]],
    ["3", "\\pi", [-4.5, 0]],
  ])("%s against %s gives answer and number %j", async (guess, gold, pair) => {
    expect((await rewards(matching(guess), gold)).slice(2, 4)).toEqual(pair);
  });

  test("accuracy does not count a near miss", async () => {
    expect((await grade(matching(1001), "1000")).correct).toBe(false);
    expect((await grade(matching(1000), "1000")).correct).toBe(true);
  });
});

describe("the data", () => {
  test("both layouts of the set give the bare problem", async () => {
    const content =
      'Solve the following math problem, ending with Answer: $Answer.\n\nFind $x$.\n\nRemember to put your answer after "Answer:".';
    const rows = [
      { prompt: "Find $x$.", solution: "34" },
      {
        prompt: [{ role: "user", content }],
        reward_model: { ground_truth: "34" },
      },
    ];
    for (const row of rows) {
      expect(await converted("dapo-math", row)).toEqual({
        prompt: "Find $x$.",
        gold: "34",
      });
    }
  });

  test("a demonstration is put in the tags, unless its answer is no number", async () => {
    const row = {
      problem: "Halve 5.",
      generated_solution: "<think>\n5 / 2</think> is 2.5\n",
      expected_answer: "2.5",
    };
    const { messages } = await converted("dapo-sft", row);
    expect(messages.map(({ content }) => content)).toEqual([
      "Halve 5.",
      "<start_working_out>5 / 2 is 2.5<end_working_out><SOLUTION>2.5</SOLUTION>",
    ]);
    for (const expected_answer of ["\\frac{5}{2}", "2,5", "", null]) {
      expect(
        await converted("dapo-sft", { ...row, expected_answer }),
      ).toBeNull();
    }
  });

  test.each([
    [0, 3],
    [1, 0],
  ])("with slips %d, the warm-up's format is %d", async (slips, format) => {
    for (const { messages } of await generated("dapo-warm-up", { slips })) {
      const { parts } = await grade(messages.at(-1).content, "0");
      expect(parts.format).toBe(format);
    }
  });
});

test("the template joins texts by the end token, and opens the working", () => {
  const { template } = loadJob("dapo-math");
  const tokenizer = loadTokenizer("test/fixtures/models/llama", template);
  const end = tokenizer.spell(tokenizer.stopIds.slice(0, 1));
  const rendered = (...turns) =>
    tokenizer.renderChat(turns.map(([role, content]) => ({ role, content })));
  expect(
    rendered(["system", "S"], ["user", "U"], ["assistant", "A"], ["user", "V"]),
  ).toBe(`S${end}UA${end}V<start_working_out>`);
  const [system, rest] = rendered(["user", "U"]).split(end);
  expect(system).toMatch(/^Work .*<SOLUTION> and <\/SOLUTION>\.$/);
  expect(rest).toBe("U<start_working_out>");
});
