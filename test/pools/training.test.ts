/** Whole jobs on pools. A group's version is told from its log-probs alone. */

import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { OutageError } from "../../lib/errors.ts";
import { writeTrialModel } from "../../lib/pools/trial.ts";
import { readCheckpoint } from "../servers/stand-ins/model.ts";
import { row } from "../transport/messages.ts";
import { learn, newEngine } from "./learning.ts";
import { MODEL, register, scratch, startServer } from "./servers.ts";

const engine = await newEngine();
afterAll(() => engine.close());

const until = (condition) =>
  vi.waitUntil(condition, { timeout: 120_000, interval: 5 });
const AGAIN = `export default { create: () => ({ reset() {}, step: () => ({ observation: "again" }) }) };`;
const ALL_WEIGHTS = { lora: null, optimizer: { learningRate: 0.002 } };

function expectTrueVersions(job) {
  expect(job.groups.length).toBeGreaterThan(0);
  for (const group of job.groups) {
    expect(job.versionsOf(group), group.id).toEqual([group.policy.version]);
  }
}

/** The version of each reply that the server began, by the folder that it came from. */
const versionsOn = (server, from = 0) =>
  server.samples
    .slice(from)
    .flatMap(({ weights }) =>
      weights
        .flatMap(({ folder }) => folder.match(/-v(\d+)$/)?.[1] ?? [])
        .map(Number),
    );

/** Lets the check through, and holds the job's own replies. */
const holdAtStart =
  (server) =>
  ({ type }) => {
    if (type === "start") server.holdAt = 1;
  };

/** Lets `server` go on, but it takes no new reply until the other has had one. */
function busyUntilUsed(server, other, from) {
  server.before = ({ route }) => {
    const unused = versionsOn(other, from).length === 0;
    if (unused && route === "POST /v1/completions") server.faults.push(503);
  };
  server.release();
}

async function sampledWeights(server) {
  const body = JSON.stringify({ model: MODEL, prompt: [1], max_tokens: 1 });
  const headers = { "content-type": "application/json" };
  await (
    await fetch(`${server.url}/completions`, { method: "POST", headers, body })
  ).text();
  return server.samples.at(-1).weights.map(({ digest }) => digest);
}

test.each([
  ["vllm", "an adapter", 1, {}],
  ["sglang", "an rsLoRA adapter", 0, { lora: { rank: 2, rslora: true } }],
  ["vllm", "all weights", 1, ALL_WEIGHTS],
  ["sglang", "all weights", 0, ALL_WEIGHTS],
])(
  "%s, %s, staleness %i: a server that is killed and restarted empty loses no prompt and mixes no version",
  async (type, _, maxStaleness, options) => {
    // From this release, a paused vLLM answers 503 and does not queue.
    const later = type === "vllm" ? { version: "0.35.0" } : {};
    const steady = await startServer(type, later);
    const victim = await startServer(type);
    const pool = register(type, [steady, victim]);
    const steps = 7 + maxStaleness;
    // Each stage holds the job until the test is ready for the next.
    const stages = {
      1: () => (victim.holdAt = 2),
      4: () => (steady.holdAt = 1),
    };
    const job = learn(
      engine,
      pool,
      { ...options, steps, rollouts: { maxStaleness } },
      {
        onEvent: ({ type, metrics }) =>
          type === "step" && stages[metrics.step]?.(),
      },
    );

    await until(
      () =>
        victim.holdAt === 2 &&
        victim.samples.some((one) => !one.finish && one.ids.length >= 2),
    );
    await victim.kill();
    victim.release();
    await until(
      () =>
        job.steps().length >= 4 && /server 2 .* left out/.test(job.notices()),
    );
    const before = victim.samples.length;
    await victim.restart();
    await until(() => /server 2 .* is now sampling/.test(job.notices()));
    busyUntilUsed(steady, victim, before);

    expect(await job.ended).toMatchObject({ steps });
    const places = job.lines("groups");
    expect(places.map(({ group }) => group)).toEqual(
      range(2 * steps).map(
        (place) => `train-0-${String(place).padStart(10, "0")}`,
      ),
    );
    expect(job.steps().map(({ groups }) => groups)).toEqual(
      Array(steps).fill(2),
    );
    expect(Math.min(...versionsOn(victim, before))).toBeGreaterThanOrEqual(3);
    expect(versionsOn(victim, before)).not.toEqual([]);

    for (const server of [steady, victim]) {
      expect(server.adapters).toEqual([]);
      expect(await sampledWeights(server)).toEqual([
        readCheckpoint(MODEL).digest,
      ]);
    }
    expect(readdirSync(pool.folder, { recursive: true })).toEqual([
      "claims-v1",
    ]);
    expectTrueVersions(job);
  },
);

test("a server joins late only once it passes the check, and old versions are let go", async () => {
  const twin = scratch();
  await writeTrialModel(MODEL, twin);
  const [first, late] = [await startServer("vllm"), await startServer("vllm")];
  await late.kill();
  const pool = register("vllm", [first, late]);
  const onEvent = ({ type, metrics }) => {
    if (type === "step" && metrics.step === 3) first.holdAt = 1;
  };
  const job = learn(engine, pool, { steps: 6 }, { onEvent });
  await until(
    () => first.adapters.length === 1 && first.adapters[0].endsWith("-v3"),
  );
  const shelf = join(pool.folder, first.adapters[0].replace("-v3", ""));
  await until(() => readdirSync(shelf).length === 2);
  expect(job.notices()).toMatch("Starting without server 2");

  await late.restart({ model: twin });
  await until(() => /server 2 .* does not serve/.test(job.notices()));
  expect(late.adapters).toEqual([]);
  await late.kill();
  await until(() => /server 2 .* left out/.test(job.notices()));
  await late.restart({ model: MODEL });
  await until(() => /is now sampling/.test(job.notices()));
  busyUntilUsed(first, late, 0);

  expect(await job.ended).toMatchObject({ steps: 6 });
  expectTrueVersions(job);
  expect(versionsOn(late)).not.toEqual([]);
  const loads = first.requests.filter(({ route }) =>
    route.endsWith("/load_lora_adapter"),
  );
  const names = loads.map(({ body }) => body.lora_name);
  expect(new Set(names).size).toBe(8);
  expect(loads.map(({ body }) => basename(body.lora_path))).toEqual(names);
});

test("a job that trains all weights waits for adapters, and the next job mends what it leaves", async () => {
  const server = await startServer("vllm");
  const pool = register("vllm", [server]);
  const onEvent = holdAtStart(server);
  const adapter = learn(engine, pool, {}, { onEvent });
  await until(() => server.holdAt === 1);

  const whole = learn(engine, pool, ALL_WEIGHTS);
  await until(() => whole.notices().includes("needs it alone"));
  expect(server.requests.map(({ route }) => route)).not.toContain(
    "POST /pause",
  );
  // It cannot give the base model back, and leaves the server paused.
  server.before = ({ body, response }) => {
    if (!body.kwargs?.weights_path.endsWith("-base")) return;
    response.destroy();
    return new Promise(() => {});
  };
  server.release();
  for (const job of [adapter, whole]) {
    expect(await job.ended).toMatchObject({ steps: 2 });
    expectTrueVersions(job);
  }
  expect(whole.notices()).toMatch("may still have this job's weights");

  server.before = undefined;
  const next = learn(engine, pool);
  expect(await next.ended).toMatchObject({ steps: 2 });
  expectTrueVersions(next);
});

test("a learner that loses its claim changes nothing more, and the next clears up", async () => {
  const server = await startServer("sglang");
  const pool = register("sglang", [server]);
  const onEvent = holdAtStart(server);
  const ousted = learn(engine, pool, {}, { onEvent });
  await until(
    () => server.samples.some(({ finish }) => !finish) && server.holdAt === 1,
  );
  const claims = join(pool.folder, "claims-v1");
  rmSync(join(claims, readdirSync(claims)[0]));
  expect(await ousted.ended).toBeInstanceOf(OutageError);
  expect(server.adapters).toEqual([expect.stringMatching(/-v0$/)]);

  server.release();
  expect(await learn(engine, pool, { steps: 1 }).ended).toMatchObject({
    steps: 1,
  });
  expect(server.adapters).toEqual([]);
});

test("a learner that is ousted while it pauses a server reloads nothing, and the next resumes it", async () => {
  const server = await startServer("vllm");
  const pool = register("vllm", [server]);
  const claims = join(pool.folder, "claims-v1");
  server.before = ({ route }) => {
    if (route === "POST /pause") rmSync(join(claims, readdirSync(claims)[0]));
  };
  expect(await learn(engine, pool, ALL_WEIGHTS).ended).toBeInstanceOf(
    OutageError,
  );
  expect(server.requests.map(({ route }) => route)).not.toContain(
    "POST /collective_rpc",
  );

  server.before = undefined;
  expect(await learn(engine, pool, { steps: 1 }).ended).toMatchObject({
    steps: 1,
  });
});

test("two jobs share a pool, one of them with episodes and an evaluation", async () => {
  const standIns = [await startServer("sglang"), await startServer("sglang")];
  const serverFolder = "/mounted/elsewhere";
  const pool = register("sglang", standIns, { serverFolder });
  const mount = (path) =>
    path.startsWith(serverFolder)
      ? path.replace(serverFolder, pool.folder)
      : "";
  for (const server of standIns) await server.restart({ mount });
  const path = join(scratch(), "again.ts");
  writeFileSync(path, AGAIN);
  const options = {
    environment: { path, maxTurns: 3, maxTokens: 120 },
    rewards: ["number"],
  };
  const episodes = learn(engine, pool, options, { heldOut: [row("7 + 1", 8)] });
  const plain = learn(engine, pool, { seed: 1 });
  for (const job of [episodes, plain]) {
    expect(await job.ended).toMatchObject({ steps: 2 });
    expectTrueVersions(job);
  }
  const turns = episodes.groups.flatMap(({ replies }) =>
    replies.map(({ actions }) => actions),
  );
  expect(new Set(turns.map(String))).toEqual(new Set(["4,4,4"]));
  expect(episodes.lines("evals").map(({ step }) => step)).toEqual([0, 2]);
});
