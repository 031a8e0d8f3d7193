import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { nodeArguments } from "../../lib/package.ts";
import { graderFor, ROW } from "../grader/setup.ts";

const ECHO = `def reward(log_extra, log_metric, trainer_state, **given):
    import json
    given["state"] = [trainer_state.global_step, trainer_state.max_steps]
    log_extra("given", [json.dumps(given), None])
    log_extra("size", [3, 4])
    log_metric("share", 0.5)
    return [1, None]`;

test("a function gets the arguments that TRL gives, for text and for messages", async () => {
  const { grader, rewards } = graderFor("./r.py", { "r.py": ECHO });
  const replies = ["a", "b"].map((text, i) => ({
    text,
    finished: true,
    ids: [i, 9],
  }));
  async function given(prompt) {
    const row = {
      ...ROW,
      columns: { prompt, completion: "x", level: { n: 2 } },
    };
    const grades = await grader.grade({
      rewards,
      row,
      replies,
      step: 3,
      steps: 10,
    });
    expect(grades.map(({ parts }) => parts)).toEqual([
      { r: 1, "r/size": 3, "r/share": 0.5 },
      { r: null, "r/size": 4, "r/share": 0.5 },
    ]);
    return JSON.parse(grades[0].reasons.r.replace("given: ", ""));
  }
  const common = {
    completion_ids: [
      [0, 9],
      [1, 9],
    ],
    level: [{ n: 2 }, { n: 2 }],
    gold: ["4", "4"],
    state: [2, 10],
  };
  expect(await given("Q")).toEqual({
    ...common,
    prompts: ["Q", "Q"],
    completions: ["a", "b"],
  });
  expect(await given(ROW.messages)).toEqual({
    ...common,
    prompts: [ROW.messages, ROW.messages],
    completions: ["a", "b"].map((content) => [{ role: "assistant", content }]),
  });
});

test("a file's functions may take any of TRL's forms, and share one process", async () => {
  const names = ["chat", "later", "made", "instance"];
  const { grade } = graderFor(
    names.map((name) => `r.py:${name}`),
    {
      "units.py": "ONE = 1",
      "r.py": `import asyncio, functools
from units import ONE
calls = []
def chat(completions, **kwargs):
    return [len(c[0]["content"]) * ONE for c in completions]
async def later(completions, level, **kwargs):
    await asyncio.sleep(0)
    calls.append(1)
    return [n == 2 for n in level]
made = functools.partial(lambda completions, by, **_: (by * len(c) for c in completions), by=10)
class Counter:
    def __call__(self, completions): return [len(calls) or float("nan")]
instance = Counter()
if __name__ == "__main__": raise SystemExit("This would train.")`,
    },
  );
  expect(await grade("abc")).toMatchObject([
    { parts: { chat: 3, later: 1, made: 30, instance: 1 } },
  ]);
});

test("an empty reply does not hide whether a function takes text or messages", async () => {
  const { grade } = graderFor(["r.py:chat", "r.py:plain"], {
    "r.py": `chat = lambda completions: [len(c[0]["content"]) for c in completions]
plain = lambda completions: [c[0] == "a" for c in completions]`,
  });
  expect(await grade("", "abc")).toMatchObject([
    {
      parts: { chat: 0 },
      error: expect.stringContaining('"plain": IndexError'),
    },
    { parts: { chat: 3 } },
  ]);
  expect(await grade("ab")).toMatchObject([{ parts: { chat: 2, plain: 1 } }]);
});

test("a fault is an error with its line, and the next call is graded", async () => {
  const { grade } = graderFor(
    { path: "r.py", timeoutSeconds: 2 },
    {
      "r.py": `import os, time
def score(completions, **kwargs):
    if completions[0] == "throw": {}["key"]
    if completions[0] == "exit": os._exit(0)
    if completions[0] == "loop": time.sleep(60)
    return {"short": [], "text": ["1"], "bare": 1}.get(completions[0], [1])`,
    },
  );
  for (const [reply, message] of Object.entries({
    throw: "KeyError: 'key' (r.py, line 3)",
    short: "a list of 1 scores, one for each reply, not 0",
    bare: "a list of 1 scores",
    text: "it returned '1'",
    exit: "exit code 0",
    loop: "stopped after 2 s",
  })) {
    expect(await grade(reply)).toMatchObject([
      { reward: null, error: expect.stringContaining(message) },
    ]);
  }
  expect(await grade("fine")).toMatchObject([{ reward: 1 }]);
});

test.each([
  [
    "def a(completions): 0\ndef b(completions): 0",
    "Name one, as r.py:a or r.py:b",
  ],
  ["def helper(text): 0", "it has no function like"],
  ["def a(:", "SyntaxError"],
  ["import left_out", /left_out.*line 1.*COHORT_PYTHON/],
])("%j is refused before any reply", async (source, message) => {
  const { grader, rewards } = graderFor("r.py", { "r.py": source });
  const error = await grader.check(rewards).catch((error) => error);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("it prints to standard error, and dies with the grader even inside a regex", async () => {
  const { rewards, folder } = graderFor("r.py", {
    "r.py": `import os, re
def r(completions):
    print("pid", os.getpid())
    re.match("(a+)+$", "a" * 31 + "!")`,
  });
  const request = {
    rewards,
    row: ROW,
    replies: [{ text: "", finished: true }],
  };
  const command = spawn(process.execPath, [
    ...nodeArguments("test/grader/command"),
    JSON.stringify(request),
  ]);
  onTestFinished(() => void command.kill("SIGKILL"));
  let printed = "";
  command.stderr.on("data", (chunk) => {
    printed += chunk;
  });
  const [, pid] = await vi.waitUntil(() => /pid (\d+)\n/.exec(printed), 60_000);
  command.kill("SIGKILL");
  const stat = `/proc/${pid}/stat`;
  await vi.waitFor(
    () =>
      expect(existsSync(stat) ? readFileSync(stat, "utf8") : ") Z ").toContain(
        ") Z ",
      ),
    10_000,
  );
  expect(existsSync(join(folder, "__pycache__"))).toBe(false);
});
