/** The built commands, with a pool as their only sampler. */

import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { CohortClient } from "../../index.ts";
import { collect } from "../client/gateway.ts";
import { clusterFolder, toEnd, until } from "../cluster/services.ts";
import { engineOf, JOB } from "../end-to-end/workspace.ts";
import { startRedis } from "../redis.ts";
import { register, startServer } from "./servers.ts";

const variables: Record<string, string> = {};
const { serve, cohort, path, exists, lines } = clusterFolder(variables);
const SMALL = { batch: { prompts: 2, replies: 4 }, lora: { rank: 2 } };

test("cohort train names the flag that a server lacks, and then trains there", async () => {
  const server = await startServer("sglang", { enableLora: false });
  variables.COHORT_SERVERS_FILE = register("sglang", [server]).file;
  const settings = ["rollouts.pool=gpus", "steps=2", "batch.prompts=2"];
  const train = () =>
    cohort(
      "train",
      "job.json",
      "--out",
      "run",
      ...settings.flatMap((one) => ["--set", one]),
    );
  expect(await train()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--enable-lora"),
  });

  await server.restart({ enableLora: true });
  expect(await train()).toMatchObject({ code: 0 });
  const steps = lines("run/metrics.jsonl");
  expect(steps).toHaveLength(2);
  for (const step of steps) expect(step.logprobGapMean).toBeLessThan(0.05);
  expect(server.adapters).toEqual([]);
});

test("a worker with no runtime and no weights serves a job through a server's restart", async () => {
  const standIns = [await startServer("vllm"), await startServer("vllm")];
  const [, victim] = standIns;
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  variables.COHORT_REDIS_URL = redis.url;
  variables.COHORT_SERVERS_FILE = register("vllm", standIns).file;
  const starting = ["api", "learner", "grader"].map((name) => serve(name));
  variables.COHORT_CACHE_DIR = path("slim");
  variables.COHORT_RUNTIME_DIR = path("slim/runtime");
  const [worker, { url }] = await Promise.all([
    serve("rollout-worker"),
    ...starting,
  ]);
  const client = new CohortClient({ url });
  const data = (await client.uploadDataset(path("rows.jsonl"))).path;

  // It stops in the middle of its first reply from a trained version.
  victim.before = ({ body }) => {
    if (/-v[1-9]$/.test(body.model)) victim.holdAt = 2;
  };
  const rollouts = { pool: "gpus", maxStaleness: 1 };
  const job = await client.submit({
    ...JOB,
    ...SMALL,
    data,
    steps: 6,
    rollouts,
  });
  await until(() => expect(victim.holdAt).toBe(2));
  victim.before = undefined;
  await victim.restart();
  victim.release();

  expect(await toEnd(client, job)).toMatchObject({ state: "succeeded" });
  const steps = await collect(client.listMetrics(job.id));
  expect(steps.map(({ groups, setAside }) => [groups, setAside])).toEqual(
    Array(6).fill([2, 0]),
  );
  expect(engineOf(worker.pid)).toBeUndefined();
  expect(exists("slim/runtime")).toBe(false);
  const cached = readdirSync(path("slim"), { recursive: true }).join();
  expect(cached).toMatch("tokenizer.json");
  expect(cached).not.toMatch("safetensors");
  expect(standIns.flatMap(({ adapters }) => adapters)).toEqual([]);
});
