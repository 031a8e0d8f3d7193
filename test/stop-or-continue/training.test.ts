/** The recipe on a tiny model, in one process and on a cluster. */

import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { clusterFolder, terminate } from "../cluster/services.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { startRedis } from "../redis.ts";
import { PROBLEMS } from "./problems.ts";

const variables = {};
const { write, cohort, json, lines, weights, serve } = clusterFolder(variables);

write("problems.jsonl", PROBLEMS.map((row) => JSON.stringify(row)).join("\n"));
write(
  "tiny.json",
  JSON.stringify({
    extends: "stop-or-continue/small",
    model: JOB.model,
    engine: { threads: 1 },
    data: { train: "problems.jsonl", heldOut: 2 },
    environment: { maxTurns: 8 },
    sft: {
      steps: 48,
      batch: 4,
      optimizer: { learningRate: 0.01, schedule: "linear" },
    },
    steps: 2,
    eval: { replies: 2 },
    batch: { prompts: 2, replies: 16 },
    optimizer: { learningRate: 0.001 },
  }),
);

function expectLearning(run) {
  const steps = lines(join(run, "metrics.jsonl"));
  expect(steps).toHaveLength(2);
  expect(steps.some(({ rewardParts }) => rewardParts.cr > 0)).toBe(true);
  for (const { gradNorm } of steps) expect(gradNorm).toBeGreaterThan(0);
  const [{ transcript }] = lines(join(run, "samples.jsonl"));
  expect(transcript[0].content).toMatch(/^Length: 1, /);
}

test("it trains, and a resumed run has the same weights bit for bit", async () => {
  const train = (...flags) => json("train", "tiny.json", "--out", ...flags);
  await Promise.all([
    train("whole"),
    train("parts", "--set", "steps=1").then(() => train("parts", "--resume")),
  ]);
  expectLearning("whole");
  expect(weights("parts")).toBe(weights("whole"));
});

test("it trains on a cluster, whose grader runs the programs", async () => {
  const redis = await startRedis();
  variables.COHORT_REDIS_URL = redis.url;
  const services = await Promise.all(
    ["api", "learner", "rollout-worker", "grader"].map((name) => serve(name)),
  );
  onTestFinished(async () => {
    await Promise.all(services.map(terminate));
    await redis.stop();
  });
  variables.COHORT_URL = services[0].url;
  const { code, stdout, stderr } = await cohort(
    "submit",
    "tiny.json",
    "--watch",
  );
  expect(code, stderr).toBe(0);
  await json("download", stdout.split("\n")[0], "--out", "cluster");
  expectLearning("cluster");
});
