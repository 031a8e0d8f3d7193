import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { jobSchema } from "../../lib/job/schema.ts";
import { packageRoot } from "../../lib/package.ts";
import { checkGradable } from "../../lib/rewards/rows.ts";
import { createGrader } from "../../services/grader/grader.ts";

const grader = createGrader();
afterAll(() => grader.close());

const rewardsWith = (options) =>
  jobSchema.shape.rewards.parse({
    type: "code",
    timeoutSeconds: 60,
    ...options,
  });
const rowOf = ({ gold = null, ...columns }) => ({
  messages: [],
  gold,
  columns,
  place: "line 4",
});

async function scores(row, texts, options = {}) {
  const grades = await grader.grade({
    rewards: rewardsWith(options),
    row: rowOf(row),
    replies: texts.map((text) => ({ text, finished: true })),
  });
  return grades.map(({ reward, error }) => error ?? reward);
}

const fenced = (code, language = "python") =>
  `\`\`\`${language}\n${code}\n\`\`\``;

const STUB = {
  prompt:
    'import math\n\ndef half(x):\n    return x / 2\n\ndef f(x):\n    """Half of the root."""\n',
  entry_point: "f",
  test: "def check(candidate):\n    assert candidate(16) == 2",
};
const BODY = "y = math.sqrt(x)\n    return half(y)";

test("a function is found however the reply gives it, with the prompt's helpers", async () => {
  const whole = `def f(x):\n    ${BODY}`;
  const replies = [
    `    ${BODY}`,
    BODY,
    `    ${BODY}\n\`\`\`\nThat is all.`,
    "y = math.sqrt(x)\nreturn half(y)",
    `<think>${fenced("def f(x): pass")}</think>Use:\n${fenced(whole)}\nThen:\n${fenced("print(f(g))")}`,
    `1. Write:\n${fenced(`from __future__ import annotations\n${whole}`).replace(/^/gm, "   ")}`,
  ];
  expect(await scores(STUB, replies)).toEqual(replies.map(() => 1));
});

test("a wrong function, an early exit and a line of success all score 0", async () => {
  const replies = [
    "    return x",
    "    return x\nraise SystemExit(0)",
    "    print('OK')",
    "",
  ];
  expect(await scores(STUB, replies)).toEqual([0, 0, 0, 0]);
});

test("a list of tests may earn a share", async () => {
  const row = {
    test_imports: ["import math"],
    test_list: ["assert f(1) == 1", "assert f(9) == math.sqrt(9)"],
  };
  const replies = ["f = lambda x: x", "f = lambda x: x ** 0.5"];
  expect(await scores(row, replies)).toEqual([0, 1]);
  expect(await scores(row, replies, { partial: true })).toEqual([0.5, 1]);
});

test("a program may be tested by what it prints", async () => {
  const row = {
    input_output: '{"inputs": ["1 2\\n", "2 2\\n"], "outputs": ["3\\n", "4"]}',
  };
  const replies = [
    fenced("print(sum(map(int, input().split())), '')"),
    "print(4)",
  ];
  expect(await scores(row, replies, { partial: true })).toEqual([1, 0.5]);
});

test("JavaScript is tested too, here by a gold that has a comment of hashes", async () => {
  const tests = "assert.equal(f(2), 4);\n// ####\nassert.equal(f(1), 1);";
  const row = { gold: "assert.equal(f(1), 1);", answer: tests };
  const replies = [
    fenced("const f = (x) => x * x;", "js"),
    "const f = (x) => x;",
  ];
  expect(await scores(row, replies, { language: "javascript" })).toEqual([
    1, 0,
  ]);
});

test.each([
  [{ gold: "def f(): return 1" }, "the gold holds no tests"],
  [{ test_list: [] }, 'the column "test_list" holds no tests'],
  [{ test: STUB.test }, "define check but never call it"],
])("%j could fail no program, so it is an error", async (row, message) => {
  expect(await scores(row, ["x = 1"])).toEqual([
    expect.stringContaining(message),
  ]);
  expect(() => checkGradable(rowOf(row), rewardsWith({}))).toThrow(
    /^line 4: the /,
  );
});

test("HumanEval's solutions pass as bare bodies, and as fenced functions in prose", async ({
  skip,
}) => {
  const file = join(packageRoot, "../shared/data/humaneval/HumanEval.jsonl.gz");
  skip(!existsSync(file), `${file} is not on this machine`);
  const rows = String(gunzipSync(readFileSync(file)))
    .trim()
    .split("\n")
    .map(JSON.parse);
  const results = await Promise.all(
    rows.map((row) => {
      const { prompt, entry_point: name, canonical_solution: body } = row;
      const whole = prompt.slice(prompt.indexOf(`def ${name}(`)) + body;
      return scores(row, [
        body,
        `Here it is:\n\n${fenced(whole)}\n\nThat is all.`,
      ]);
    }),
  );
  expect(results).toEqual(Array(164).fill([1, 1]));
}, 600_000);
