/** `cohort train` with a real llama-server as its only sampler. */

import { existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { sum } from "../../lib/arrays.ts";
import { AMPLE_REPLIES, isAlive, workspace } from "../end-to-end/workspace.ts";
import { findProgram } from "../programs.ts";

const program = await findProgram("llama-server", "llama.cpp=*=cpu*");
const home = workspace({ COHORT_SERVERS_FILE: "servers.json" });
const pool = { type: "llama.cpp", program: "./counted.sh", threads: 1 };
const pools = {
  cpu: pool,
  absent: { ...pool, program: "no-such-server" },
  // Its first layer's norm no longer normalises, so it is another model.
  other: {
    ...pool,
    args: ["--override-kv", "llama.attention.layer_norm_rms_epsilon=float:10"],
  },
};
home.write("servers.json", JSON.stringify(pools));
writeFileSync(
  home.path("counted.sh"),
  `#!/bin/sh\necho "$$ $*" >> starts.log\nexec "${program}" "$@"\n`,
  { mode: 0o755 },
);

const train = (out, ...settings) => [
  "train",
  "job.json",
  "--out",
  out,
  ...settings.flatMap((setting) => ["--set", setting]),
];

test("learns from its replies, with a new server for each version", async () => {
  await home.json(
    ...train(
      "run",
      "rollouts.pool=cpu",
      "sampling.temperature=0.8",
      "steps=10",
      `batch.replies=${AMPLE_REPLIES}`,
      // A group that is all right is flat, and only a KL term still shows its gap.
      "loss.beta=0.001",
      "precision=float32",
    ),
  );
  const steps = home.lines("run/metrics.jsonl");
  const reward = (some) => sum(some.map(({ reward }) => reward)) / some.length;
  expect(reward(steps.slice(-2))).toBeGreaterThan(
    reward(steps.slice(0, 2)) + 0.15,
  );
  // One update moves them by far more, so a stale adapter would show.
  for (const step of steps) expect(step.logprobGapMean).toBeLessThan(0.01);

  const starts = home.read("starts.log").trim().split("\n");
  const adapters = starts.flatMap((line) => line.match(/--lora \S+/) ?? []);
  expect(new Set(adapters).size).toBeGreaterThanOrEqual(steps.length);
  for (const line of starts) {
    expect(isAlive(Number.parseInt(line, 10))).toBe(false);
    expect(existsSync(dirname(/--model (\S+)/.exec(line)[1]))).toBe(false);
  }
});

test("runs the start of quickstart, on SmolLM2", async () => {
  const short = [
    "steps=2",
    "batch={prompts: 2, replies: 4}",
    "sampling.maxTokens=8",
    "data.eval=null",
  ];
  // By `number` alone, every group might be flat, and then has no gap to show.
  const settings = [
    "rollouts.pool=cpu",
    "rewards=[number, ./letters.ts]",
    ...short,
  ];
  const sets = settings.flatMap((setting) => ["--set", setting]);
  await home.json("train", "quickstart", "--out", "quick", ...sets);
  const steps = home.lines("quick/metrics.jsonl");
  expect(steps).toHaveLength(2);
  for (const step of steps) expect(step.logprobGapMean).toBeLessThan(0.05);
}, 600_000);

test("trains all weights, under a filter", async () => {
  await home.json(
    ...train(
      "all",
      "rollouts.pool=cpu",
      "lora=null",
      "steps=3",
      "sampling.topK=50",
      "data.eval=null",
      "precision=float32",
    ),
  );
  const steps = home.lines("all/metrics.jsonl");
  expect(steps).toHaveLength(3);
  for (const step of steps) expect(step.logprobGapMean).toBeLessThan(0.01);
});

test.each([
  ["absent", /could not be started .*no-such-server.*Install llama.cpp/s],
  ["other", /does not serve .* nats a token.*--override-kv/s],
])("refuses the pool %s before step 1", async (name, message) => {
  const { code, stderr } = await home.cohort(
    ...train(name, `rollouts.pool=${name}`),
  );
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
  expect(stderr).not.toContain("step ");
});
