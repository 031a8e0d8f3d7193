/** `cohort grade`, and through it the examples of each kind of plug-in. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { run } from "../../cli/grade/grade.ts";
import { InputError } from "../../lib/errors.ts";
import { workspace } from "../end-to-end/workspace.ts";
import { folderWith } from "../job/scratch.ts";
import { chatServer } from "./servers.ts";

const example = (name) => resolve("examples/own-rewards", name);
const { write, cohort } = workspace();

/** The lines that it prints with --json, and what it throws. */
async function graded(file, flags = {}) {
  const out = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const error = await run(file, { json: true, ...flags }).catch(
    (error) => error,
  );
  const lines = out.mock.calls.map(([line]) => JSON.parse(line));
  out.mockRestore();
  return { lines, rewards: lines.map(({ reward }) => reward), error };
}
const fileOf = (name, text) => join(folderWith({ [name]: text }), name);

test("the command prints a line of JSON for each row, with every digit of a gold", async () => {
  write(
    "replies.jsonl",
    `{"reply": "$3.50", "gold": 3.5}
{"reply": "1,000", "gold": 1000}
{"reply": "2,5", "gold": 25}
{"reply": "105263157894736849", "gold": 105263157894736848}
{"reply": "105263157894736849", "gold": "105263157894736848"}
{"reply": "105263157894736848", "gold": 105263157894736848}
{"reply": "so far we have 36, and next", "gold": 36, "finished": false}`,
  );
  const { code, stdout, stderr } = await cohort(
    "grade",
    "replies.jsonl",
    "--reward",
    "number",
    "--reward",
    "math",
    "--json",
  );
  expect([code, stderr]).toEqual([
    0,
    "7 replies: mean reward 0.857, 3 right (42.9%)\n",
  ]);
  const lines = stdout.trim().split("\n").map(JSON.parse);
  expect(lines.map(({ reward }) => reward)).toEqual([2, 2, 0, 0, 0, 2, 0]);
  expect(lines[6]).toMatchObject({
    place: "replies.jsonl, line 7",
    reasons: { number: "cut off" },
  });
});

test("it reads a spreadsheet, and takes a reward's options or a recipe's reward", async () => {
  const file = fileOf(
    "a.csv",
    "\uFEFFResponse;Answer\r\n<answer>7</answer>;7\r\n;7\r\n;\r\n",
  );
  expect((await graded(file, { reward: ["gsm8k"] })).rewards).toEqual([1.1, 0]);
  expect(
    (await graded(file, { reward: ["{type: format, tags: [answer]}"] }))
      .rewards,
  ).toEqual([1, 0]);
});

test.each([
  ['{"text": "1", "gold": 1}', {}, "line 1: there is no reply column"],
  ['{"reply": "1", "label": 1}', {}, "line 1: no gold"],
  [
    '{"reply": "1", "gold": 1}',
    { reward: ["numbr"] },
    /^--reward: .*not "numbr"/,
  ],
])("%s with %j is bad input", async (text, flags, message) => {
  const { error } = await graded(fileOf("a.jsonl", text), flags);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("a reward that always throws gives no zeros, and fails the command", async () => {
  const reward = [
    fileOf("r.py", "def r(completions): raise ValueError('no key')"),
  ];
  const { rewards, error } = await graded(example("replies.jsonl"), { reward });
  expect(rewards).toEqual([null, null, null]);
  expect(error).not.toBeInstanceOf(InputError);
  expect(error.message).toMatch(/failed on 3 .*line 1: .*ValueError: no key/);
});

test("the example's Python, per-reply and per-group rewards tell replies apart", async () => {
  const { lines } = await graded(example("replies.jsonl"), {
    job: example("job.yaml"),
  });
  expect(lines).toMatchObject([
    { parts: { last_number: 1, style: 1, shortest: 0 }, correct: true },
    {
      parts: { last_number: 0, style: 0.5, "style/brief": 1, shortest: 1 },
      reasons: { style: "no sum" },
    },
    { parts: { "last_number/has_number": 2 / 3, style: 0, shortest: 0 } },
  ]);
});

test("so do its endpoint and its judge", async () => {
  const endpoint = spawn(process.execPath, [example("endpoint.mjs"), "0"]);
  onTestFinished(() => void endpoint.kill());
  const [address] = await once(endpoint.stdout, "data");
  const judge = await chatServer(
    ({ reply }) => `Score: ${reply.includes("=") ? 10 : 5}`,
  );
  const servers = readFileSync(example("servers.yaml"), "utf8")
    .replace("http://127.0.0.1:8700/score", String(address).trim())
    .replace("http://127.0.0.1:8000/v1", judge.url);
  expect(servers).not.toMatch(/:8[07]00\//);
  vi.stubEnv("COHORT_SERVERS_FILE", fileOf("servers.yaml", servers));
  vi.stubEnv("JUDGE_KEY", "plum");
  onTestFinished(() => vi.unstubAllEnvs());
  const { rewards } = await graded(example("replies.jsonl"), {
    job: example("served.yaml"),
  });
  expect(rewards).toEqual([1.75, 0.25, 0.25]);
});
