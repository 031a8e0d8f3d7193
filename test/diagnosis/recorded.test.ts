/** Runs of SmolLM2-135M: their steps without timings, and then their evaluations. */

import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { diagnose } from "../../lib/diagnosis/diagnose.ts";
import { loadJob } from "../../lib/job/load.ts";

function replay(name, recipe) {
  const text = readFileSync(`test/fixtures/runs/${name}.jsonl`, "utf8");
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const steps = lines.filter((line) => !("prompts" in line));
  const evaluations = lines.filter((line) => "prompts" in line);
  return diagnose(loadJob(recipe), steps, evaluations);
}

it.each([
  ["quickstart", "quickstart", 20],
  ["quickstart-llama-cpp", "quickstart", 20],
  ["stop-or-continue", "stop-or-continue/small", 24],
])("finds nothing at any step of %s, which learns", (name, recipe, step) => {
  expect(replay(name, recipe)).toEqual({ step, findings: [] });
});

it("finds the collapse of a run that went on after it had stopped learning", () => {
  expect(replay("quickstart-nf4", "quickstart").findings).toMatchObject([
    { code: "entropy-collapse", since: 38, until: null },
  ]);
});
