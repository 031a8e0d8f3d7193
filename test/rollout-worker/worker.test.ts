import { afterAll, afterEach, expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { randomStream } from "../../lib/random.ts";
import { memoryTransport } from "../../lib/transport/memory.ts";
import { runWorker } from "../../services/rollout-worker/worker.ts";
import { POLICY, rollout } from "../transport/messages.ts";

const folder = "test/fixtures/models/qwen3";
const tokenizer = loadTokenizer(folder);
const real = await startEngine({
  folder,
  precision: "float32",
  longestSequence: 32,
});
afterAll(() => real.close());

const never = new AbortController().signal;
const version = (version) => ({ ...POLICY, version });

function randomAdapter(seed) {
  const random = randomStream(seed);
  const adapter = initialAdapter(
    readArchitecture(folder),
    { rank: 2, alpha: 4 },
    0,
  );
  const layers = adapter.layers.map((layer) => layer.map(() => random() - 0.5));
  return { ...adapter, layers };
}

const byLength = async ({ replies }) =>
  replies.map(({ text }) => ({
    reward: text.length,
    parts: {},
    correct: false,
  }));

let stopWorkers = async () => {};
afterEach(() => stopWorkers());

async function setUp({ grade = byLength, workers = 1 } = {}) {
  const transport = memoryTransport({ grade });
  await transport.weights.publish(POLICY, null);
  const engine = {
    ...real,
    sample: vi.fn(real.sample),
    loadAdapter: vi.fn(real.loadAdapter),
    unloadAdapter: vi.fn(real.unloadAdapter),
  };
  const stop = new AbortController();
  const running = range(workers).map(() =>
    runWorker({ transport, engine, tokenizer }, stop.signal),
  );
  stopWorkers = async () => {
    stop.abort();
    await Promise.all(running);
  };
  async function outcomes(count) {
    const all = [];
    while (all.length < count) {
      all.push(
        ...(await transport.groups(POLICY.job).take(99, never)).messages,
      );
    }
    return all.sort((a, b) => a.id.localeCompare(b.id));
  }
  async function ask(...rollouts) {
    await transport.rollouts.push(rollouts);
    return outcomes(rollouts.length);
  }
  return { transport, engine, outcomes, ask };
}

it("answers with the engine's tokens and log-probs, and each text's grade", async () => {
  const { request } = rollout("a");
  const [samples] = await real.sample(null, [request]);
  const [group] = await (await setUp()).ask(rollout("a"));
  expect(group).toMatchObject({
    id: "a",
    policy: POLICY,
    promptIds: [5, 6, 7],
  });
  expect(group.replies).toMatchObject(
    samples.map((sample) => {
      const text = tokenizer.decode(sample.ids);
      return {
        ...sample,
        mask: [1, 1, 1, 1],
        text,
        grade: { reward: text.length },
      };
    }),
  );
});

it("samples all that wait in one call, in id order", async () => {
  const { engine, ask } = await setUp();
  const [a, b, c] = ["a", "b", "c"].map((id, i) =>
    rollout(id, POLICY, { seeds: [i] }),
  );
  await ask(c, a, b);
  expect(engine.sample.mock.calls).toEqual([
    [null, [a.request, b.request, c.request]],
  ]);
});

it("samples the same replies with one worker and with three", async () => {
  const rollouts = range(3).map((i) =>
    rollout(`${i}`, POLICY, { seeds: range(6).map((r) => 6 * i + r) }),
  );
  const ids = (groups) =>
    groups.flatMap(({ replies }) => replies.map((r) => r.ids));
  const alone = ids(await (await setUp()).ask(...rollouts));
  await stopWorkers();
  const { transport, outcomes } = await setUp({ workers: 3 });
  for (const one of rollouts) await transport.rollouts.push([one]);
  expect(ids(await outcomes(3))).toEqual(alone);
  expect(new Set(alone.map(String)).size).toBeGreaterThan(12);
});

it("samples from the version that is named, as a fresh load of it would", async () => {
  const { transport, engine, ask } = await setUp();
  const replies = [];
  for (const number of [1, 2, 2, 1]) {
    await transport.weights.publish(version(number), randomAdapter(number));
    const [group] = await ask(rollout("a", version(number)));
    expect(group.policy.version).toBe(number);
    replies.push(group.replies);
  }
  await real.loadAdapter("fresh", randomAdapter(2));
  const [fresh] = await real.sample("fresh", [rollout("a").request]);
  expect(replies[1]).toMatchObject(fresh);
  expect(replies[0]).not.toEqual(replies[1]);
  expect(replies[3]).toEqual(replies[0]);

  const names = engine.loadAdapter.mock.calls.map(([name]) => name);
  expect(new Set(names).size).toBe(3);
  expect(engine.unloadAdapter.mock.calls.flat()).toEqual(names.slice(0, 2));
});

it("reports missing weights and a failed grader, and works on", async () => {
  const grade = (request) =>
    request.row.columns.prompt === "Prompt b"
      ? Promise.reject(new Error("No grader."))
      : byLength(request);
  const { ask } = await setUp({ grade });
  expect(
    await ask(rollout("a", version(9)), rollout("b"), rollout("c")),
  ).toMatchObject([
    { type: "failure", message: expect.stringContaining("No weights") },
    { type: "failure", message: "No grader." },
    { type: "group" },
  ]);
});

it("gives back what it holds when it is stopped", async () => {
  const grade = vi.fn(() => new Promise(() => {}));
  const { transport } = await setUp({ grade });
  await transport.rollouts.push([rollout("a")]);
  await vi.waitUntil(() => grade.mock.calls.length > 0, { timeout: 60_000 });
  await stopWorkers();
  const { messages } = await transport.rollouts.take(1, never);
  expect(messages).toEqual([rollout("a")]);
});
