import { afterAll, describe, expect, test } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { createGrader } from "../../services/grader/grader.ts";

const grader = createGrader();
afterAll(() => grader.close());

const parsed = (option) => jobSchema.shape.rewards.parse(option);

function grade(option, replies, { gold = null, ...columns } = {}) {
  return grader.grade({
    rewards: parsed(option),
    row: { messages: [], gold, columns, place: "" },
    replies: replies.map((text) =>
      typeof text === "string" ? { text, finished: true } : text,
    ),
  });
}

/** Expects of each reply a score, or 0 with that reason. */
async function expectScores(option, row, expected) {
  const grades = await grade(option, Object.keys(expected), row);
  const seen = Object.keys(expected).map((reply, i) => {
    const { reward, reasons = {}, error } = grades[i];
    const reason = reward === 0 && typeof expected[reply] === "string";
    return [reply, error ?? (reason ? Object.values(reasons)[0] : reward)];
  });
  expect(Object.fromEntries(seen)).toEqual(expected);
}

test("exact takes the whole reply or its answer, and nothing near it", async () => {
  const row = { gold: "São Paulo" };
  await expectScores("exact", row, {
    " Sa\u0303o\nPaulo ": 1,
    "<think>Rio?</think>São Paulo": 1,
    "Not Rio. <answer>São Paulo</answer>": 1,
    "The answer is **São Paulo**.": 1,
    "são paulo": 0,
    "São Paulo or Rio": 0,
  });
  const loose = { type: "exact", ignoreCase: true, ignorePunctuation: true };
  await expectScores(loose, row, { "SÃO PAULO!": 1, "Sao Paulo": 0 });
});

test("a long answer is cut between characters", async () => {
  const [{ answer }] = await grade("exact", [`a${"😀".repeat(300)}`], {
    gold: "b",
  });
  expect(answer).toBe(`a${"😀".repeat(249)}…`);
});

test("choice reads one letter, and no word that looks like one", async () => {
  await expectScores(
    "choice",
    { gold: "B", choices: ["Rome", "Paris", "Oslo"] },
    {
      b: 1,
      "(B) Paris": 1,
      "B. Paris": 1,
      "Paris.": 1,
      "\\boxed{\\text{B}}": 1,
      "A) is wrong. The answer is **B**, I think.": 1,
      "I think it is B.": 1,
      "Answer: C": 0,
      "Answer: D": "no answer",
      "The answer is B or C": "no answer",
      "It is B or C.": "no answer",
      "A) Rome\nB) Paris": "no answer",
      "A city.": "no answer",
      "The answer is a city": "no answer",
    },
  );
});

test.each([
  { gold: "(b)" },
  { gold: "1", choices: ["Rome", "Paris"] },
  { gold: "1", answer: 1, choices: ["1", "2"] },
  { gold: "7", choices: ["3", "7"] },
  { gold: "Paris", options: ["Rome", "Paris"] },
  {
    gold: "2",
    choices: { text: ["Rome", "Paris", "Oslo"], label: ["1", "2", "3"] },
  },
])("choice takes %j for B", (row) =>
  expectScores("choice", row, { B: 1, A: 0 }),
);

test("choice refuses a gold that may be a place or a text", async () => {
  const row = { gold: "3", answer: "3", choices: ["3", "5", "7", "9"] };
  const [{ error }] = await grade("choice", ["A"], row);
  expect(error).toContain("the place of D or the text of A");
});

test.each([
  ["exact", "Paris"],
  ["choice", "B"],
  ["math", "12"],
])("%s takes #### for an answer only on the last line", (type, gold) =>
  expectScores(
    type,
    { gold },
    {
      [`Answer: ${gold}\n\n#### Explanation\nIt just is.`]: 1,
      [`So:\n#### ${gold}\n\n`]: 1,
    },
  ),
);

test("a cancelled call gives up the process that other jobs share", async () => {
  const option = { type: "regex", pattern: "^(a+)+$", timeoutSeconds: 3600 };
  await grader.check(parsed(option));
  const request = {
    rewards: parsed(option),
    row: { messages: [], gold: null, columns: {}, place: "" },
    replies: [{ text: `${"a".repeat(44)}!`, finished: true }],
  };
  await expect(
    grader.grade(request, AbortSignal.timeout(100)),
  ).rejects.toThrow();
  await expectScores(option, {}, { aa: 1 });
});

test("format names the first fault", async () => {
  await expectScores(
    "format",
    {},
    {
      "<think>a</think>\n<answer>1</answer>\n": 1,
      "<think>a</think> 1": "no <answer>",
      "<think>a</think><answer>1</answer><answer>2</answer>":
        "a second <answer>",
      "<answer>1</answer><think>a</think>": "out of order",
      "<think> </think><answer>1</answer>": "an empty <think>",
      "<think>a</think><answer>1</answer> Done.": "text outside the tags",
    },
  );
  const lenient = {
    type: "format",
    opened: true,
    outside: true,
    partial: true,
  };
  await expectScores(
    lenient,
    {},
    { "a</think> So <answer>1</answer>": 1, "a</think> 1": 0.25, a: 0 },
  );
});

test("length falls in a line on both sides of its range", async () => {
  const words = { type: "length", unit: "words", min: 2, max: 3, fade: 4 };
  await expectScores(
    words,
    {},
    { a: 0.75, "a b c": 1, "a b c d e": 0.5, "a b c d e f g h": "too long" },
  );
  const sampled = { text: "", finished: true, ids: Array(112).fill(0) };
  expect(await grade("length", [sampled, "a"])).toMatchObject([
    { reward: 0.75 },
    { reward: null, error: expect.stringContaining("no tokens to count") },
  ]);
});

test("regex matches, or picks out the answer", async () => {
  const pattern = "total: (\\w+)";
  await expectScores(
    { type: "regex", pattern },
    {},
    { "a total: 1": 1, "Total: 1": "no match" },
  );
  const picks = { type: "regex", pattern, flags: "i", matchGold: true };
  await expectScores(
    picks,
    { gold: "ten" },
    { "total: two, Total: TEN": 1, "total: ten, total: 2": 0 },
  );
  expect(() => parsed({ type: "regex", pattern: "(?P<a>b)" })).toThrow(
    "not a JavaScript",
  );
});

describe("json", () => {
  const schema = {
    type: "object",
    required: ["n"],
    properties: { n: { type: "integer" } },
  };

  test("holds a reply to the job's schema, or the row's", async () => {
    const expected = {
      '{"n": 1}': 1,
      'Here:\n```json\n{"n": 1}\n```': 1,
      '{"n": "1"}': "does not fit #/properties/n/type",
      "{n: 1}": "not JSON",
    };
    await expectScores({ type: "json", schema }, {}, expected);
    const $schema = "http://json-schema.org/draft-07/schema#";
    const shape = JSON.stringify({ $schema, ...schema });
    await expectScores(
      { type: "json", schemaColumn: "shape" },
      { shape },
      expected,
    );
  });

  test("compares with the gold in any order, and to the last digit", () =>
    expectScores(
      { type: "json", matchGold: true },
      { gold: '{"a":1,"b":105263157894736848}' },
      {
        '{"b": 105263157894736848, "a": 1.0}': 1,
        '{"a": 1, "b": 105263157894736849}': 0,
      },
    ));

  test("gives 0 to a reply that is nested without end", () =>
    expectScores(
      { type: "json", matchGold: true },
      { gold: "[[1]]" },
      { [`${"[".repeat(20_000)}1${"]".repeat(20_000)}`]: "nested too deeply" },
    ));

  test("refuses a misspelt schema before any reply", async () => {
    const checking = grader.check(
      parsed({ type: "json", schema: { requried: ["n"] } }),
    );
    await expect(checking).rejects.toThrow(InputError);
    await expect(checking).rejects.toThrow('unknown keyword: "requried"');
  });
});

test.each([
  { type: "regex", pattern: '^"(a+)+"$' },
  { type: "json", schema: { pattern: "^(a+)+$" } },
])("a $type that takes for ever is stopped, and is not a 0", async (option) => {
  const replies = [`"${"a".repeat(40)}!"`, '"aa"'];
  expect(await grade({ ...option, timeoutSeconds: 1 }, replies)).toMatchObject([
    { reward: null, error: expect.stringContaining("stopped after 1 s") },
    { reward: 1 },
  ]);
});

test("math gives a tower of powers up, and grades the others", () =>
  expectScores(
    "math",
    { gold: "12" },
    { "\\boxed{7^{7^{7^{7}}}}": 0, "\\boxed{\\sqrt{144}}": 1 },
  ));

test.each(["number", "math", "exact", "choice", "json", "format", "length"])(
  "%s gives a reply that was cut off 0, and says so",
  async (type) => {
    const reply = { text: "so far we have 3, and next", finished: false };
    expect(await grade(type, [reply], { gold: "3" })).toMatchObject([
      { reward: 0, correct: false, reasons: { [type]: "cut off" } },
    ]);
  },
);

// At this length, a pattern that is quadratic would not finish.
test.each([
  " ",
  "*",
  "`",
  "\n",
  "(A)",
  "is A ",
  "answer is ",
  "<think>",
  "\\boxed{",
  "```\n",
  "\r#### ",
  "\u0301\u0316",
])(
  "a reply of %j over and over is scored in the grader's own process",
  async (piece) => {
    const flood = `Answer: x${piece.repeat(2 ** 18 / piece.length)}x`;
    await expectScores(
      ["exact", "choice", "format"],
      { gold: "B" },
      { [flood]: 0 },
    );
  },
);

test("an episode's reward is taken by its name", async () => {
  const episode = { transcript: [], rewards: { won: 0.5 } };
  const named = (name) =>
    grade({ type: "environment", name }, [
      { text: "", finished: true, episode },
    ]);
  expect(await named("won")).toMatchObject([{ reward: 0.5 }]);
  expect(await named("win")).toMatchObject([
    { reward: null, error: expect.stringContaining("It has won") },
  ]);
});
