import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { AMPLE_REPLIES, JOB, workspace } from "./workspace.ts";

const { cohort, start, json, lines, read, write, path } = workspace();
const bytes = (name) => readFileSync(path(name)).toString("base64");

it("trains all weights into a model that loads, the same after a kill", async () => {
  const job = {
    ...JOB,
    steps: 6,
    batch: { prompts: 4, replies: AMPLE_REPLIES },
    lora: null,
    optimizer: { learningRate: 0.002, schedule: "cosine", warmupUpdates: 1 },
    loss: { type: "dapo", beta: 0.01 },
    eval: { every: 2 },
    checkpoint: { every: 1, keep: 1, best: true },
  };
  write("all.json", JSON.stringify(job));
  const summary = await json("train", "all.json", "--out", "whole");
  expect(summary.rewardAfter).toBeGreaterThan(summary.rewardBefore + 0.2);
  expect(summary).toMatchObject({
    weights: path("whole/final"),
    best: { folder: path("whole/best") },
  });
  expect(readdirSync(path("whole/best"))).toEqual(readdirSync(summary.weights));

  const args = ["train", "all.json", "--out", "killed", "--resume"];
  const run = start(...args);
  await run.says(/step 3\//);
  process.kill(run.pid, "SIGKILL");
  await run.ended;
  expect((await cohort(...args)).stderr).toContain("Resuming");
  for (const name of ["final", "best"]) {
    expect(bytes(`killed/${name}/model.safetensors`)).toBe(
      bytes(`whole/${name}/model.safetensors`),
    );
  }
  expect((await json("eval", "whole")).reward).toBe(summary.rewardAfter);
});

it("goes on from a PEFT adapter, which is its reference", async () => {
  const from = resolve("test/fixtures/oracle/llama/adapter");
  const train = (lora, out) => {
    const data = "rows.jsonl";
    const loss = { type: "dapo", beta: 0.1 };
    write("on.json", JSON.stringify({ ...JOB, data, steps: 2, loss, lora }));
    return cohort("train", "on.json", "--out", out);
  };
  const { code, stderr } = await train({ from }, "on");
  expect(code, stderr).toBe(0);
  expect(lines("on/metrics.jsonl").map(({ kl }) => kl > 1e-9)).toEqual([
    false,
    true,
  ]);
  expect(JSON.parse(read("on/final/adapter_config.json"))).toMatchObject({
    r: 4,
    lora_alpha: 8,
  });
});
