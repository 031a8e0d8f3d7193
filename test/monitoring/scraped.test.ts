/** A real Prometheus scrapes four services and Redis while they train. */

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { CohortClient } from "../../index.ts";
import { sum } from "../../lib/arrays.ts";
import { SERVICES } from "../../lib/transport/transport.ts";
import { DASHBOARDS } from "../../monitoring/grafana/boards.ts";
import { collect } from "../client/gateway.ts";
import { clusterFolder, until } from "../cluster/services.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { findProgram } from "../programs.ts";
import { freePort, type RedisServer, startRedis } from "../redis.ts";

const RULES = resolve("monitoring/prometheus/rules.yml");
const variables = {};
const { serve, services, write, path } = clusterFolder(variables);
const metricsUrl = (service) => service.said("Listening")[0].metricsUrl;
const named = (name) => services.find((service) => service.name === name);

let redis: RedisServer;
let prometheus: ChildProcess;
let port: number;
let client: CohortClient;
let job: { id: string };

async function query(expression) {
  const search = new URLSearchParams({ query: expression });
  const reply = await fetch(`http://127.0.0.1:${port}/api/v1/query?${search}`);
  const { data, error } = await reply.json();
  if (error) throw new Error(`${expression}: ${error}`);
  return data.result.map(({ value }) => Number(value[1]));
}
const settles = (expression, values) =>
  until(async () =>
    expect(await query(expression), expression).toEqual(values),
  );

beforeAll(async () => {
  const program = await findProgram("prometheus");
  redis = await startRedis();
  variables.COHORT_REDIS_URL = redis.url;
  const [{ url }] = await Promise.all(
    SERVICES.map((name) => serve(name, "--lease-seconds", "8")),
  );
  const static_configs = services.map((service) => ({
    targets: [new URL(metricsUrl(service)).host],
    labels: { service: service.name },
  }));
  write(
    "prometheus.yml",
    JSON.stringify({
      global: { scrape_interval: "1s" },
      rule_files: [RULES],
      scrape_configs: [{ job_name: "cohort", static_configs }],
    }),
  );
  port = await freePort();
  // Debian's build has other defaults for the first two.
  const flags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=series",
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  prometheus = spawn(program, flags, {
    cwd: path(),
    stdio: "ignore",
  });

  client = new CohortClient({ url });
  const rows = (await client.uploadDataset(path("rows.jsonl"))).path;
  job = await client.submit({
    ...JOB,
    data: { train: rows, eval: rows },
    steps: 100_000,
    batch: { prompts: 2, replies: 4 },
    loss: { beta: 0.01 },
    // Replies are cut off, which the diagnosis finds.
    optimizer: { learningRate: 1e-5 },
  });
}, 600_000);
afterAll(async () => {
  prometheus?.kill("SIGKILL");
  await redis?.stop();
});

test("every query of every dashboard has data", async () => {
  const expressions = Object.values(DASHBOARDS)
    .flatMap(({ panels }) => panels.flatMap(({ targets = [] }) => targets))
    .map(({ expr }) =>
      expr.replaceAll("$job_id", job.id).replaceAll("$__rate_interval", "5m"),
    );
  expect(expressions.length).toBeGreaterThan(40);
  for (const expression of expressions) {
    await until(async () => {
      // As a watcher does, so that there are requests to time.
      await client.getJob(job.id);
      const values = await query(expression);
      expect(values.filter(Number.isFinite), expression).not.toEqual([]);
    });
  }
});

test("every metric that an alert reads is there, and the docs list exactly ours", async () => {
  const texts = await Promise.all(
    services.map(async (one) => (await fetch(metricsUrl(one))).text()),
  );
  const ours = new Set(texts.join("\n").match(/(?<=^# TYPE )cohort_\w+/gm));
  const listed = readFileSync("docs/reference/prometheus.md", "utf8").match(
    /(?<=`)cohort_\w+(?=[`{])/g,
  );
  expect(new Set(listed)).toEqual(ours);
  const [{ rules }] = parse(readFileSync(RULES, "utf8")).groups;
  for (const name of rules.flatMap(
    ({ expr }) => expr.match(/cohort_\w+/g) ?? [],
  )) {
    await until(async () => expect(await query(name), name).not.toEqual([]));
  }
});

test.each(SERVICES)(
  "promtool finds no fault in the metrics of the %s",
  async (name) => {
    const input = await (await fetch(metricsUrl(named(name)))).text();
    const promtool = await findProgram("promtool", "prometheus");
    const { status, stderr } = spawnSync(promtool, ["check", "metrics"], {
      input,
      encoding: "utf8",
    });
    expect(input).toContain("process_resident_memory_bytes");
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  },
);

test("the API's own port has no metrics, and a caller cannot add series", async () => {
  const api = named("api");
  expect(await api.probe("/metrics")).toBe(404);
  await api.probe("/made-up");
  await api.probe("/v1/jobs/made-up");
  expect(await (await fetch(metricsUrl(api))).text()).not.toContain("made-up");
});

test("a wiped Redis shows as reissues, and a missing worker as an ageing queue", async () => {
  const { pid } = named("rollout-worker");
  process.kill(pid, "SIGSTOP");
  try {
    await until(async () => {
      // The job goes no further, since a rollout of its step is unanswered.
      expect((await client.getCluster()).members).toHaveLength(3);
    });
    await redis.command("FLUSHALL");
    await settles("cohort_learner_reissues_total > bool 0", [1]);
    await settles("cohort_queue_oldest_age_seconds > bool 1", [1]);
    await settles('cohort_members{role="rollout-worker"}', [0]);
    await settles('cohort_queue_depth{queue="rollouts"} > bool 0', [1]);
  } finally {
    process.kill(pid, "SIGCONT");
  }
});

test("when the job ends its series go, and the counters agree with its log", async () => {
  await client.cancel(job.id);
  await settles(
    'count({job_id!=""}) or count(cohort_learner_steps_total) - 1',
    [0],
  );
  const steps = await collect(client.listMetrics(job.id));
  const tokens = sum(
    steps.map(({ replies, replyTokens }) => replies * replyTokens),
  );
  await settles("cohort_learner_steps_total", [steps.length]);
  await settles("cohort_learner_reply_tokens_total", [Math.round(tokens)]);
  await settles('cohort_learner_groups_total{outcome="trained"}', [
    2 * steps.length,
  ]);
  await settles('cohort_jobs{state="cancelled"}', [1]);
  await settles("cohort_queue_depth", [0, 0]);
  await settles("cohort_queue_oldest_age_seconds", [0]);
});
