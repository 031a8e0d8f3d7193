import { expect, test } from "vitest";
import { JOB, workspace } from "../end-to-end/workspace.ts";
import { jsonLines } from "./load.ts";

const { cohort, json, write, read, lines, exists } = workspace();

write(
  "a.csv",
  "Sums\nId;Frage;Antwort\n1;Q;2,5\n2;Q;3\n3;Long\u001b;x\n4;R;\n",
);
const MAPPED = [
  "--prompt",
  "frage",
  "--gold",
  "antwort",
  "--decimal-mark",
  "comma",
];

test("inspect counts rows, repeats, conflicts and tokens", async () => {
  const words = ["data", "inspect", "a.csv", ...MAPPED, "--model", JOB.model];
  const report = await json(...words);
  expect(report).toMatchObject({
    rows: 4,
    distinctPrompts: 3,
    conflictingPrompts: { count: 1, first: "a.csv, line 4" },
    withoutGold: { count: 1, first: "a.csv, line 6" },
    notNumbers: { count: 1, first: "a.csv, line 5" },
    columns: ["Id", "Frage", "Antwort"],
    promptCharacters: { min: 1, max: 5 },
    first: { gold: "2.5" },
    preview: { text: expect.stringMatching(/user.*Q.*assistant/s) },
  });
  expect(report.promptTokens.min).toBe(report.preview.ids.length);
});

test("inspect describes a file whose columns it does not know", async () => {
  const { code, stdout } = await cohort("data", "inspect", "a.csv");
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^Rows +4\nColumns +Id, Frage, Antwort\nPrompt +not found/,
  );
});

test("convert prints prompts and golds, or says which flag it needs", async () => {
  const { stdout } = await cohort("data", "convert", "a.csv", ...MAPPED);
  expect(stdout).toBe(
    jsonLines([
      { prompt: "Q", gold: "2.5" },
      { prompt: "Q", gold: "3" },
      { prompt: "Long\u001b", gold: "x" },
      { prompt: "R", gold: null },
    ]),
  );
  expect(await cohort("data", "convert", "a.csv")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("Name the right one with --prompt."),
  });
});

test("make writes a generator's rows with a test share, and replaces none", async () => {
  const words = ["data", "make", "sums", "--set", "rows=8", "--out", "made"];
  expect(await json(...words, "--held-out", "0.25")).toMatchObject({
    train: { rows: 6 },
    test: { rows: 2 },
  });
  const before = read("made/train.jsonl");
  expect(lines("made/test.jsonl")[1]).toHaveProperty("operation");
  const again = await cohort(...words);
  expect([again.code, read("made/train.jsonl")]).toEqual([2, before]);
  expect(again.stderr).toContain("--force");
});

test("make rewrites a set with a converter and a system message", async () => {
  write("g.jsonl", jsonLines([{ question: "Q", answer: "So.\n#### 1,000" }]));
  const words = ["g.jsonl", "--convert", "gsm8k-sft", "--system", "S"];
  await json("data", "make", ...words, "--out", ".", "--prefix", "sft_");
  const [{ messages }] = lines("sft_train.jsonl");
  expect(messages.map(({ content }) => content)).toEqual([
    "S",
    "Q",
    expect.stringMatching(/<answer>1,?000<\/answer>$/),
  ]);
  expect(exists("sft_test.jsonl")).toBe(false);
});

test("grade takes a spreadsheet's decimal commas when told, and else asks", async () => {
  write(
    "replies.csv",
    "Week 3\r\nReply;Gold\r\nIt is 1.234;1,234\r\n7;2,5\r\n",
  );
  const asked = await cohort("grade", "replies.csv");
  expect(asked.code).toBe(2);
  expect(asked.stderr).toMatch(
    /line 3: .* Set --decimal-mark to point or comma/,
  );
  const told = await cohort("grade", "replies.csv", "--decimal-mark", "comma");
  expect(told.stdout).toContain("2 replies: mean reward 0.500, 1 right");
  write("halves.csv", "reply;gold\n7;7\n2.5;2,5\n");
  const { stdout, stderr } = await cohort("grade", "halves.csv");
  expect(stdout).toContain("1 not scored");
  expect(stderr).toContain("add --decimal-mark comma");
});
