/** One cluster with every safeguard on. Each test leaves it idle for the next. */

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CohortClient, type JobDetail } from "../../index.ts";
import { range } from "../../lib/arrays.ts";
import { collect } from "../client/gateway.ts";
import { AMPLE_REPLIES, descendants, JOB } from "../end-to-end/workspace.ts";
import { type RedisServer, startRedis } from "../redis.ts";
import { clusterFolder, mean, terminate, toEnd, until } from "./services.ts";

const SECRETS = {
  api: "api-secret-0123456789",
  grpc: "grpc-secret-0123456789",
  redis: "redis-secret-0123456789",
};
const CERTIFICATE =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=cohort -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout key.pem -out cert.pem";

const variables = {
  COHORT_TOKEN: SECRETS.api,
  COHORT_TOKENS_FILE: "tokens.json",
  COHORT_GRPC_TOKEN: SECRETS.grpc,
  COHORT_GRPC_TLS_CERT: "cert.pem",
  COHORT_GRPC_TLS_KEY: "key.pem",
  COHORT_GRPC_TLS_CA: "cert.pem",
};
const { serve, services, json, lines, write, path } = clusterFolder(variables);

let redis: RedisServer;
let client: CohortClient;
let rows: string;
const named = (name) => services.find((service) => service.name === name);

beforeAll(async () => {
  execFileSync("openssl", CERTIFICATE.split(" "), {
    cwd: path(),
    stdio: "pipe",
  });
  const token = { team: "lab", role: "write", token: SECRETS.api };
  write("tokens.json", JSON.stringify([token]));
  redis = await startRedis({ password: SECRETS.redis });
  variables.COHORT_REDIS_URL = redis.url;
  const [{ url }] = await Promise.all(
    ["api", "learner", "rollout-worker", "grader"].map((name) => serve(name)),
  );
  variables.COHORT_URL = url;
  client = new CohortClient({ url, token: SECRETS.api });
  rows = (await client.uploadDataset(path("rows.jsonl"))).path;
});
afterAll(() => redis?.stop());

const submit = (options) => client.submit({ ...JOB, data: rows, ...options });
const endless = () =>
  submit({ steps: 100_000, batch: { prompts: 1, replies: 2 } });

/** The job, once it has logged a step after the one that it is at. */
async function advancing({ id }) {
  const { step } = await client.getJob(id);
  return until(async () => {
    const job = await client.getJob(id);
    expect(job.step, job.error).toBeGreaterThan(step);
    return job;
  });
}

const released = ({ id }) =>
  until(async () => {
    const job = await client.getJob(id);
    expect(job.learner).toBeNull();
    return job;
  });

test("a job goes from submit to a download that eval and generate can use", async () => {
  const stale = ["--set", "rollouts.maxStaleness=2", "--set", "steps=14"];
  const ample = ["--set", `batch.replies=${AMPLE_REPLIES}`];
  const { id } = await json("submit", "job.json", ...stale, ...ample);
  const { summary } = await json("watch", id);
  await json("download", id, "--out", "run");

  const steps = lines("run/metrics.jsonl");
  const rewards = steps.map(({ reward }) => reward);
  expect(steps.map(({ step }) => step)).toEqual(range(14).map((i) => i + 1));
  expect(mean(rewards.slice(-3)) - mean(rewards.slice(0, 3))).toBeGreaterThan(
    0.3,
  );
  const groups = lines("run/groups.jsonl");
  expect(groups.map(({ position }) => position)).toEqual(range(14 * 4));
  const lags = groups.map(({ step, version }) => step - 1 - version);
  expect([1, 2]).toContain(Math.max(...lags));

  // What follows must not lean on the file that was submitted.
  fs.rmSync(path("rows.jsonl"));
  const { prompts, reward, replies } = await json("eval", "run");
  expect(prompts).toBe(12);
  expect(reward).toBeCloseTo(summary.rewardAfter, 1);
  const greedy = ["--temperature", "0", "--max-tokens", "6"];
  const generated = await json(
    ...["generate", "--model", "run", "--prompt", replies[0].prompt, ...greedy],
  );
  expect(generated.replies[0].text).toBe(replies[0].reply);
});

test("workers sample each version of all weights, which go when they are withdrawn", async () => {
  const optimizer = { learningRate: 0.002 };
  const job = await submit({ lora: null, optimizer, steps: 4 });
  const { state, error } = await toEnd(client, job);
  expect(state, error).toBe("succeeded");
  await json("download", job.id, "--out", "whole");
  // Only rounding, so no step was sampled by an older version.
  for (const { logprobGapMax } of lines("whole/metrics.jsonl")) {
    expect(logprobGapMax).toBeLessThan(0.1);
  }
  expect(fs.readdirSync(path("whole/final"))).toContain("model.safetensors");
  const stored = fs.readdirSync(path("store"), { recursive: true });
  expect(stored.filter((name) => /\.work-.*safetensors/.test(name))).toEqual(
    [],
  );
});

test("without Redis, all stay alive, the API takes jobs and the rest are not ready", async () => {
  const probes = (route) =>
    Promise.all(
      services.map(async (one) => [one.name, await one.probe(route)]),
    );
  const expectReadiness = (api, others) =>
    until(async () =>
      expect(Object.fromEntries(await probes("/readyz"))).toEqual({
        api,
        learner: others,
        "rollout-worker": others,
        grader: others,
      }),
    );
  await expectReadiness(200, 200);
  await redis.kill();
  await expectReadiness(200, 503);
  for (const [, status] of await probes("/healthz")) expect(status).toBe(200);
  const job = await submit({ steps: 1 });
  await redis.restart();
  await expectReadiness(200, 200);
  expect(await toEnd(client, job)).toMatchObject({
    state: "succeeded",
    step: 1,
  });
});

let moved: JobDetail;

test("two jobs share a worker's engine, and one moves on pause and on SIGTERM", async () => {
  await serve("learner");
  const [first, second] = [await endless(), await endless()];
  await Promise.all([first, second].map(advancing));
  const [before, other] = await Promise.all([first, second].map(advancing));
  expect(before.learner).not.toBe(other.learner);
  const engines = descendants(named("rollout-worker").pid).filter((pid) =>
    fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("engine/main"),
  );
  expect(engines).toHaveLength(1);

  const third = await endless();
  await json("pause", first.id);
  const paused = await released(first);
  expect(paused.state).toBe("paused");
  expect((await advancing(third)).learner).toBe(before.learner);
  await client.cancel(second.id);
  await json("resume", first.id);
  expect(await advancing(first)).toMatchObject({
    learner: other.learner,
    epoch: 2,
  });

  const holder = services.find((service) =>
    service.log().some(({ member }) => member === other.learner),
  );
  expect((await terminate(holder)).code).toBe(0);
  const handedBack = await client.getJob(first.id);
  expect(handedBack).toMatchObject({
    state: "queued",
    learner: null,
    error: null,
  });
  await client.cancel(third.id);
  moved = await advancing(first);

  const events = [];
  for await (const event of client.events(first.id)) {
    if (event.type === "start" && events.push(event.step) === 3) break;
  }
  expect(events).toEqual([0, paused.step, handedBack.step]);
  const steps = (await collect(client.listMetrics(first.id))).map(
    (m) => m.step,
  );
  expect(steps).toEqual(range(steps.length).map((i) => i + 1));
});

test("waiting jobs start by priority, and then by age", async () => {
  // Rows that fail at once, since only the order of starting matters.
  write("bad.jsonl", "not a row");
  const data = (await client.uploadDataset(path("bad.jsonl"))).path;
  const jobs = [];
  for (const [index, priority] of [0, -1, 5, 0, 5].entries()) {
    jobs.push(await submit({ data, priority, name: String(index) }));
  }
  await client.cancel(moved.id);
  const ended = await Promise.all(jobs.map((job) => toEnd(client, job)));
  ended.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
  expect(ended.map(({ name }) => name).join(" ")).toBe("2 4 0 3 1");
});

// After the count of engines, since a 4-bit base takes one of its own.
test("SFT, a 4-bit base, refills and minibatches run ahead of the learner, across a pause", async () => {
  const job = await submit({
    model: { name: JOB.model, quantize: "nf4" },
    data: { train: rows, eval: rows },
    sft: {
      data: { path: rows, fields: { reply: "gold" } },
      steps: 2,
      batch: 2,
    },
    steps: 100_000,
    batch: { prompts: 2, replies: 4, minibatchReplies: 4, refills: 1 },
    rollouts: { maxStaleness: 1 },
    advantages: "gdpo",
    loss: { type: "gspo", beta: 0.01 },
    optimizer: "adamw8bit",
    sampling: { maxTokens: 6, topK: 40 },
    eval: { every: 2, limit: 2 },
  });
  await advancing(job);
  await client.pause(job.id);
  const { step } = await released(job);
  await client.resume(job.id);
  await until(async () =>
    expect((await client.getJob(job.id)).step).toBeGreaterThan(step + 2),
  );
  await client.pause(job.id);
  expect(await released(job)).toMatchObject({ state: "paused", epoch: 2 });
  await client.cancel(job.id);

  const log = (name) => lines(`store/jobs/${job.id}/run/${name}.jsonl`);
  const groups = log("groups");
  expect(groups.map(({ position }) => position)).toEqual(range(groups.length));
  expect(log("sft")).toHaveLength(2);
  const evaluated = log("evals").map(({ step }) => step);
  expect(evaluated).toEqual([
    0,
    ...range(evaluated.length - 1).map((i) => 2 * i),
  ]);
  expect(evaluated.at(-1)).toBeGreaterThan(step);
  const steps = log("metrics");
  expect(steps.map(({ updates }) => updates)).toEqual(
    range(steps.length).map((i) => 2 * i + 2),
  );
  expect(
    Math.max(...steps.map(({ stalenessMax }) => stalenessMax)),
  ).toBeLessThanOrEqual(1);
  // Workers on the 16-bit base, or on the weights from before SFT, would disagree.
  expect(steps[0].logprobGapMax).toBeLessThan(0.02);
});

test("logs are JSON with ids, and no secret is in a log or in the store", async () => {
  const live = services.filter((one) => one.said("Stopped").length === 0);
  for (const { code, stderr } of await Promise.all(live.map(terminate))) {
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  }
  const logged = services.flatMap((service) => service.log());
  for (const line of logged) {
    expect(Object.keys(line)).toEqual(
      expect.arrayContaining(["level", "time", "msg"]),
    );
  }
  const [{ group }] = lines("run/groups.jsonl");
  const job = expect.stringMatching(/^job-/);
  for (const ids of [
    { service: "api", job },
    { service: "learner", job, step: 1 },
    { service: "rollout-worker", job, step: 1, group },
    { service: "grader", job },
  ]) {
    expect(logged).toContainEqual(expect.objectContaining(ids));
  }

  const files = fs
    .readdirSync(path("store"), { recursive: true })
    .map((name) => join(path("store"), name))
    .filter((file) => fs.statSync(file).isFile());
  expect(files.length).toBeGreaterThan(50);
  const key = fs.readFileSync(path("key.pem"), "utf8").split("\n")[1];
  const leaks = (text) =>
    [...Object.values(SECRETS), key].some((secret) => text.includes(secret));
  expect(files.filter((file) => leaks(fs.readFileSync(file)))).toEqual([]);
  expect(logged.filter((line) => leaks(JSON.stringify(line)))).toEqual([]);
});
