import { join } from "node:path";
import { expect, it } from "vitest";
import { MODELS, workspace } from "./workspace.ts";

const { cohort, json, exists, lines, weights } = workspace();
const train = (...settings) => [
  "train",
  "job.json",
  ...settings.flatMap((one) => ["--set", one]),
];

it("prints the estimate in a dry run, and refuses what cannot fit", async () => {
  const { stderr } = await cohort(
    ...train("engine.memoryGigabytes=5"),
    "--dry-run",
  );
  expect(stderr).toMatch(/Peak memory: about \d+ MB, of 5.00 GB available/);
  const refused = await cohort(
    ...train("engine.memoryGigabytes=0.1"),
    "--out",
    "none",
  );
  expect(refused.stderr).toMatch(
    /needs about 0\.\d+ GB of memory, but only 0.10 GB/,
  );
  expect([refused.code, exists("none/job.json")]).toEqual([2, false]);
});

it("trains on a bitsandbytes checkpoint, and resumes bit for bit", async () => {
  const job = (steps) =>
    train(
      `model=${join(MODELS, "llama-nf4")}`,
      "data.eval=null",
      "lora.dropout=0.1",
      `steps=${steps}`,
    );
  await json(...job(3), "--out", "whole");
  await json(...job(1), "--out", "parts");
  await json(...job(3), "--out", "parts", "--resume");
  expect(weights("parts")).toBe(weights("whole"));
  expect(lines("whole/metrics.jsonl").at(-1).gradNorm).toBeGreaterThan(0);
});
