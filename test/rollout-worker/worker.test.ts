/**
 * The worker's rules, with a stand-in for the engine that can hang or crash on cue.
 * `engine.test.ts` runs the real one.
 */

import { expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { CrashError, InputError, OutageError } from "../../lib/errors.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { oneModel } from "../../services/rollout-worker/models.ts";
import { byLength, plugin } from "../transport/grader-contract.ts";
import { rollout as rolloutOf } from "../transport/messages.ts";
import {
  adapter,
  eventually,
  LINE,
  version,
} from "../transport/weights-contract.ts";
import { never, openChannel, startWorker } from "./harness.ts";

const BASE = { name: "base", revision: null, folder: "base" };
const forever = () => new Promise(() => {});
const tokenizer = { decode: (ids) => ids.join(" ") };

const rollout = (id, change = {}) => ({
  ...rolloutOf(id, version(0)),
  ...change,
});

/** A reply is its seed, then the first value of the adapter that sampled it. */
function standIn() {
  const loaded = new Map();
  return {
    loaded,
    close: vi.fn(),
    loadAdapter: vi.fn(async (name, { layers }) => {
      if (loaded.has(name)) throw new Error("Loaded already.");
      loaded.set(name, layers[0][0]);
    }),
    loadWeights: vi.fn(async (name, { folder }) => {
      loaded.set(name, Number(folder));
    }),
    async unloadAdapter(name) {
      if (!loaded.delete(name)) throw new Error("Not loaded.");
    },
    sample: vi.fn(async (name, requests) => {
      if (name !== null && !loaded.has(name)) throw new Error("Not loaded.");
      return requests.map(({ seeds }) =>
        seeds.map((seed) => ({
          ids: [seed, loaded.get(name) ?? 0],
          logprobs: [-1, -2],
          finished: true,
        })),
      );
    }),
  };
}

async function setUp(options = {}) {
  const { queues } = memoryCoordination();
  const weights = new MemoryWeights();
  const engines = new Map([["base", standIn()]]);
  const models = {
    open: vi.fn(async (folder) => {
      if (!engines.has(folder)) engines.set(folder, standIn());
      return { engine: engines.get(folder), tokenizer };
    }),
    async discard({ engine }) {
      for (const [folder, one] of engines) {
        if (one === engine) engines.delete(folder);
      }
    },
  };
  const grade = vi.fn(byLength);
  const events = [];
  const onEvent = (event) => events.push(event);
  async function begin(line) {
    await weights.begin(line, BASE);
    await weights.publish(version(0, line), adapter(10));
    return openChannel(queues, line);
  }
  const learner = await begin(LINE);
  const take = vi.fn((limit, signal) => queues.take(limit, signal));
  const parts = {
    queues: { take },
    weights,
    models,
    grader: { grade },
    onEvent,
  };
  const stop = startWorker({ ...parts, ...options });
  const engine = engines.get("base");
  const spies = { engines, engine, models, grade, events, take };
  return { ...learner, ...spies, queues, weights, begin, stop };
}

const sampledBy = ({ replies }) => replies[0].ids[1];

it("answers with tokens, log-probs and grades, and tells its log", async () => {
  const { ask, grade, events } = await setUp();
  const [group] = await ask(rollout("a"));
  expect(group).toEqual({
    type: "group",
    id: "a",
    issue: 1,
    policy: version(0),
    promptIds: [5, 6, 7],
    replies: [1, 2].map((seed) => ({
      ids: [seed, 10],
      mask: [1, 1],
      logprobs: [-1, -2],
      finished: true,
      text: `${seed} 10`,
      grade: { reward: 4, parts: {}, correct: false },
    })),
  });
  expect(grade.mock.calls[0][0]).toMatchObject({ job: "job" });
  await eventually(() =>
    expect(events).toMatchObject([
      { type: "batch", job: "job", step: 1, groups: ["a"] },
      { type: "version", job: "job", step: 1, version: 0 },
      { type: "group", job: "job", step: 1, group: "a", issue: 1 },
    ]),
  );
});

it("samples all that wait in one call, in id order, up to its limit", async () => {
  const { engine, ask } = await setUp({ batchLimit: 3 });
  const [a, b, c, d] = ["a", "b", "c", "d"].map((id, i) =>
    rolloutOf(id, version(0), { seeds: [i] }),
  );
  await ask(c, a, b, d);
  expect(engine.sample.mock.calls.map(([, requests]) => requests)).toEqual([
    [a.request, b.request, c.request],
    [d.request],
  ]);
});

it("takes the newest version, and changes only between batches", async () => {
  const { ask, weights, engine } = await setUp();
  await weights.publish(version(1), adapter(11));
  const sample = engine.sample.getMockImplementation();
  engine.sample.mockImplementationOnce(async (...call) => {
    await weights.publish(version(2), adapter(12));
    return sample(...call);
  });
  const groups = [
    ...(await ask(rollout("a"), rollout("b"))),
    ...(await ask(rollout("c"))),
    ...(await ask(rollout("d"))),
  ];
  expect(groups.map(({ policy }) => policy.version)).toEqual([1, 1, 2, 2]);
  expect(groups.map(sampledBy)).toEqual([11, 11, 12, 12]);
  expect(engine.loadAdapter).toHaveBeenCalledTimes(2);
  expect([...engine.loaded.values()]).toEqual([12]);
});

it("goes on to the newest if a version is withdrawn as it is fetched", async () => {
  const { ask, weights } = await setUp();
  vi.spyOn(weights, "fetch").mockImplementationOnce(async (policy) => {
    await weights.publish(version(3), adapter(13));
    await weights.withdrawBefore(version(3));
    return weights.fetch(policy);
  });
  const [group] = await ask(rollout("a"));
  expect([group.policy, sampledBy(group)]).toEqual([version(3), 13]);
});

it("keeps the adapters of only so many jobs, and of none when it stops", async () => {
  const { begin, engine, stop } = await setUp();
  for (const number of range(20)) {
    for (const epoch of [1, 2]) {
      const line = { job: `job-${number}`, epoch };
      const { ask } = await begin(line);
      await ask(rollout("a", { policy: version(0, line) }));
      expect(engine.loaded.size).toBe(Math.min(number + 1, 16));
    }
  }
  await stop();
  expect(engine.loaded.size).toBe(0);
});

it("unloads a line that has gone quiet, but never in mid-batch", async () => {
  const { ask, engine } = await setUp({ quietMs: 20 });
  await ask(rollout("a"));
  const sample = engine.sample.getMockImplementation();
  engine.sample.mockImplementationOnce(async (...call) => {
    await new Promise((resolve) => setTimeout(resolve, 60));
    return sample(...call);
  });
  expect(sampledBy((await ask(rollout("b")))[0])).toBe(10);
  await eventually(() => expect(engine.loaded.size).toBe(0));
  expect(sampledBy((await ask(rollout("c")))[0])).toBe(10);
});

it("swaps all weights within the base model's engine, one version at a time", async () => {
  const { ask, weights, engines, engine } = await setUp();
  for (const number of [1, 2]) {
    await weights.publish(version(number), { folder: String(number) });
    expect(sampledBy((await ask(rollout("a")))[0])).toBe(number);
    expect([[...engines.keys()], engine.loaded.size]).toEqual([["base"], 1]);
  }
});

it("goes on to the next version if all weights are freed as it loads them", async () => {
  const { ask, weights, engine } = await setUp();
  await weights.publish(version(1), { folder: "1" });
  engine.loadWeights.mockImplementationOnce(async () => {
    await weights.publish(version(2), { folder: "2" });
    throw new Error("No such file.");
  });
  expect(sampledBy((await ask(rollout("a")))[0])).toBe(2);
});

it("does not close a shared engine", async () => {
  const engine = standIn();
  const models = oneModel(engine, tokenizer);
  const { ask, stop } = await setUp({ models });
  engine.sample.mockRejectedValueOnce(new CrashError("It died."));
  expect(await ask(rollout("a"))).toMatchObject([{ message: "It died." }]);
  await stop();
  expect(engine.close).not.toHaveBeenCalled();
});

const ABOUT = {
  newest: ({ weights }) => vi.spyOn(weights, "newest"),
  fetch: ({ weights }) => vi.spyOn(weights, "fetch"),
  base: ({ weights }) => vi.spyOn(weights, "base"),
  open: ({ models }) => models.open,
  loadAdapter: ({ engine }) => engine.loadAdapter,
  sample: ({ engine }) => engine.sample,
  grade: ({ grade }) => grade,
};

it.each([
  ["newest", OutageError, "outage"],
  ["fetch", Error, "outage"],
  ["base", OutageError, "outage"],
  ["open", InputError, "outage"],
  ["loadAdapter", CrashError, "outage"],
  ["sample", InputError, "rollout"],
  ["sample", CrashError, "rollout"],
  ["grade", OutageError, "outage"],
  ["grade", InputError, "outage"],
  ["grade", Error, "rollout"],
])(
  "puts a fault in %s (%o) down to the %s, and works on",
  async (step, Kind, cause) => {
    const parts = await setUp({ graderPatienceMs: 0 });
    ABOUT[step](parts).mockRejectedValueOnce(new Kind("No."));
    const failure = { type: "failure", issue: 1, cause, message: "No." };
    expect(await parts.ask(rollout("a"))).toEqual([
      { ...failure, id: "a", policy: version(0) },
    ]);
    expect(sampledBy((await parts.ask(rollout("b")))[0])).toBe(10);
    expect(parts.events).toContainEqual({
      ...failure,
      ...LINE,
      step: 1,
      group: "a",
    });
    const replaced = parts.engines.get("base") !== parts.engine;
    expect(replaced).toBe(step === "sample" && Kind === CrashError);
  },
);

it.each([
  ["fetch", "outage", {}],
  ["sample", "rollout", {}],
  ["grade", "outage", {}],
  ["grade", "rollout", { rewards: plugin("slow.ts") }],
])("gives up when %s hangs, blaming the %s", async (step, cause, change) => {
  const parts = await setUp();
  ABOUT[step](parts).mockImplementationOnce(forever);
  const [failure] = await parts.ask(
    rollout("a", { timeoutSeconds: 0.05, ...change }),
  );
  expect(failure.cause).toBe(cause);
  expect(failure.message).toContain("more than 0.05 s");
  expect(sampledBy((await parts.ask(rollout("b")))[0])).toBe(10);
  expect(parts.engines.get("base") !== parts.engine).toBe(step === "sample");
});

it.each([
  [false, 2],
  [true, 1],
])(
  "with alone: %s, has sampled %i batches while it grades the first",
  async (alone, count) => {
    const { ask, engine, grade } = await setUp({ batchLimit: 1 });
    let sampled = 0;
    grade.mockImplementationOnce(async (request) => {
      await vi.waitUntil(
        () => engine.sample.mock.calls.length >= count,
        20_000,
      );
      await new Promise((resolve) => setTimeout(resolve, 20));
      sampled = engine.sample.mock.calls.length;
      return byLength(request);
    });
    await ask({ ...rollout("a"), alone }, rollout("b"), rollout("c"));
    expect(sampled).toBe(count);
  },
);

it("blames no prompt when its engine can sample nothing", async () => {
  const { ask, engine } = await setUp();
  engine.sample.mockRejectedValue(new Error("No room."));
  expect(await ask(rollout("a"))).toMatchObject([
    { cause: "outage", message: "No room." },
  ]);
});

it("keeps its samples while graders are away", async () => {
  const { ask, grade, engine } = await setUp();
  const away = new OutageError("There is no grader.");
  grade.mockRejectedValueOnce(away).mockRejectedValueOnce(away);
  expect(await ask(rollout("a"))).toMatchObject([{ type: "group" }]);
  expect(engine.sample).toHaveBeenCalledOnce();

  grade.mockRejectedValue(away);
  const slow = rollout("b", { timeoutSeconds: 0.05, rewards: plugin("a.ts") });
  expect(await ask(slow)).toMatchObject([
    { cause: "outage", message: away.message },
  ]);
});

it("gives a batch back and works on if an answer cannot be sent", async () => {
  const { ask, take, queues, events } = await setUp();
  take.mockRejectedValueOnce(new OutageError("Redis is away."));
  take.mockImplementationOnce(async (limit, signal) => {
    const batch = await queues.take(limit, signal);
    return {
      rollouts: batch.rollouts,
      answer: () => Promise.reject(new Error("Redis is full.")),
      release: () => batch.release(),
    };
  });
  await ask(rollout("a"));
  expect(await ask(rollout("b"))).toMatchObject([{ id: "b", type: "group" }]);
  expect(events.filter(({ type }) => type === "trouble")).toMatchObject([
    { message: "Redis is away." },
    { message: "A batch was given back: Redis is full." },
  ]);
});

it.each([0, 30])(
  "gives back what is unanswered %i ms after a stop",
  async (drainMs) => {
    const { channel, outcomes, grade, stop, queues } = await setUp({ drainMs });
    grade.mockImplementationOnce(forever);
    await channel.push([rollout("a"), rollout("b")]);
    expect(await outcomes(1)).toMatchObject([{ id: "b" }]);
    await stop();
    expect((await queues.take(9, never)).rollouts).toEqual([rollout("a")]);
  },
);

it("finishes the batch in hand while it drains, and takes no other", async () => {
  const parts = await setUp({ drainMs: 600_000, batchLimit: 1 });
  let stopped: Promise<void> | undefined;
  parts.grade.mockImplementationOnce(async (request) => {
    stopped = parts.stop();
    await new Promise((resolve) => setTimeout(resolve, 20));
    return byLength(request);
  });
  await parts.channel.push([rollout("a"), rollout("b")]);
  expect(await parts.outcomes(1)).toMatchObject([{ id: "a", type: "group" }]);
  await stopped;
  expect([...(await parts.channel.survey())]).toEqual([["b.1", "waiting"]]);
});
