import { expect, it } from "vitest";
import { JOB, workspace } from "./workspace.ts";

const { cohort, json, write, read, exists } = workspace();
const train = (...overrides) => [
  ...["train", "job.json", "--out", "run"],
  ...overrides.flatMap((override) => ["--set", override]),
];
const generate = ["generate", "--model", JOB.model, "--prompt"];

const long = JSON.stringify({ prompt: "~".repeat(700), gold: 1 });
write("long.jsonl", `${read("rows.jsonl")}\n${long}\n`);
write("torn.jsonl", '{"prompt": "a", "gold": 1}\n{"prompt": ');
write(
  "throws.mjs",
  'export default () => { throw new Error("\\x1b[2JOh no") };',
);
write("broken.mjs", "export default (");

it.each([
  ["no command", [], "Usage: cohort"],
  ["an unknown flag", [...train(), "--resum"], "Did you mean --resume?"],
  ["an unknown job", ["train", "nowhere.yaml"], "nowhere.yaml"],
  ["an unknown option", train("step=3"), "steps"],
  ["a missing model", train("model=./nowhere"), "nowhere"],
  ["a torn row", train("data.train=torn.jsonl"), "torn.jsonl, line 2"],
  ["a long prompt", train("data.train=long.jsonl"), "long.jsonl, line 13"],
  ["a reward that cannot load", train("rewards=./broken.mjs"), "broken.mjs"],
  ["nothing to evaluate", ["eval"], "--model with --data"],
  [
    "no held-out data",
    ["eval", "job.json", "--set", "data.eval=null"],
    "--data",
  ],
  [
    "a count that is none",
    [...generate, "a", "--replies", "0"],
    "whole number",
  ],
  [
    "a reply beyond the context",
    [...generate, "a", "--max-tokens", "600"],
    "512",
  ],
  [
    "a missing adapter",
    [...generate, "a", "--adapter", "nowhere"],
    "--adapter",
  ],
])("exits with 2 and leaves no folder for %s", async (_, args, message) => {
  const { code, stdout, stderr } = await cohort(...args);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at .*dist\//m);
  expect([code, stdout, exists("run")]).toEqual([2, "", false]);
});

it("exits with 1 and the message of a reward that always throws", async () => {
  const { code, stderr } = await cohort(...train("rewards=./throws.mjs"));
  expect(stderr).toMatch(/error: The reward failed on 12 replies.*Oh no/s);
  expect(stderr).not.toContain("\x1b");
  expect([code, exists("run")]).toEqual([1, false]);
});

it("skips and counts a long prompt when told to", async () => {
  const { code, stdout, stderr } = await cohort(
    ...["train", "job.json", "--set", "data.train=long.jsonl"],
    ...["--set", "data.tooLong=skip", "--set", "steps=1"],
  );
  expect(code).toBe(0);
  expect(stderr).toMatch(/Skipping 1 of 13 training prompts.*line 13/);
  expect(stdout).toContain("1 prompt that was too long");
});

it("checks and prints the job in a dry run, and writes nothing", async () => {
  const job = await json(...train("steps=7"), "--dry-run");
  expect(job).toMatchObject({ steps: 7, loss: { type: "dapo" } });
  const unsound = await cohort(...train("data.eval=long.jsonl"), "--dry-run");
  expect([unsound.code, exists("run")]).toEqual([2, false]);
});

it("exits with 0 for help", async () => {
  const { code, stdout } = await cohort("train", "--help");
  expect([code, stdout]).toEqual([0, expect.stringContaining("--resume")]);
});
