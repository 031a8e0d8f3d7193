import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import {
  asSequence,
  joined,
  KERNELS,
  localEngine,
  randomAdapter,
  randomIds,
  relativeError,
} from "./harness.ts";

const system = randomIds(0, 21);
const request = (prompt, settings = {}) => ({
  promptIds: [...system, ...randomIds(prompt, 1 + prompt)],
  seeds: range(5).map((reply) => 100 * prompt + reply),
  temperature: 0.9,
  maxTokens: 14,
  stopIds: range(25),
  ...settings,
});
const requests = range(4).map((prompt) => request(prompt));
const idsOf = (groups) =>
  groups.map((group) => group.map((sample) => sample.ids));

async function withAdapter(...settings) {
  const local = localEngine(...settings);
  await local.engine.loadAdapter(
    "policy",
    randomAdapter(local.architecture, 3),
  );
  return local;
}

/** The sampler's log-probs, and the learner's for the same tokens. */
async function bothSides({ engine, architecture }) {
  const groups = await engine.sample("policy", requests);
  const sequences = groups.flatMap((group, i) =>
    group.map(({ ids }) => asSequence(requests[i].promptIds, ids)),
  );
  const learner = [];
  const trainer = await engine.startTraining(randomAdapter(architecture, 3));
  await trainer.backward(sequences, 0.9, ({ logprobs }, index) => {
    learner[index] = logprobs;
    return logprobs;
  });
  await trainer.close();
  return {
    groups,
    sampler: joined(groups.flat().map((sample) => sample.logprobs)),
    learner: joined(learner),
  };
}

describe.each(["llama", "qwen2", "qwen3"])("%s", async (family) => {
  const reference = await bothSides(await withAdapter(family, "eager"));

  test.each(KERNELS)(
    "in float32, samples as the eager reference does and agrees with the learner, with kernels: %s",
    async (kernels) => {
      const { groups, sampler, learner } = await bothSides(
        await withAdapter(family, kernels),
      );
      expect(idsOf(groups)).toEqual(idsOf(reference.groups));
      expect(relativeError(sampler, reference.sampler)).toBeLessThan(1e-5);
      expect(relativeError(sampler, learner)).toBeLessThan(1e-5);
    },
  );

  test.each(KERNELS)(
    "in bf16, agrees with the learner (to the bit with our kernels): %s",
    async (kernels) => {
      const { sampler, learner } = await bothSides(
        await withAdapter(family, kernels, "bf16"),
      );
      expect(relativeError(sampler, learner)).toBeLessThanOrEqual(
        kernels === "none" ? 0.02 : 0,
      );
    },
  );
});

describe("batching", async () => {
  const precision = KERNELS[0] === "none" ? "float32" : "bf16";
  const { engine, model, architecture } = await withAdapter(
    "llama",
    KERNELS[0],
    precision,
    { cacheTokens: 9000 },
  );
  const alone = async (requests) => {
    const groups = [];
    for (const { seeds, ...rest } of requests) {
      const group = [];
      for (const seed of seeds)
        group.push(
          ...(await engine.sample("policy", [{ ...rest, seeds: [seed] }]))[0],
        );
      groups.push(group);
    }
    return idsOf(groups);
  };
  const expected = await alone(requests);

  test("a reply depends on its seed, and not on what shares its batch", async () => {
    expect(idsOf(await engine.sample("policy", requests))).toEqual(expected);
    expect(new Set(expected.flat().map(String)).size).toBeGreaterThan(15);
  });

  test("a reply ends at any stop id, which it keeps, or is cut off at the cap", async () => {
    const samples = (await engine.sample("policy", requests)).flat();
    for (const { ids, logprobs, finished } of samples) {
      expect(logprobs).toHaveLength(ids.length);
      expect(ids.findIndex((id) => id < 25)).toBe(
        finished ? ids.length - 1 : -1,
      );
      if (!finished) expect(ids).toHaveLength(14);
    }
    expect(new Set(samples.map((sample) => sample.finished))).toEqual(
      new Set([true, false]),
    );
  });

  test("each distinct prefix is computed once, and a finished reply no more", async () => {
    const cool = requests.map((request) => ({ ...request, temperature: 0.2 }));
    const before = model.tokens.sampled;
    const groups = await engine.sample("policy", cool);
    const inputs = groups.flatMap((group, i) =>
      group.map(({ ids }) => [...cool[i].promptIds, ...ids.slice(0, -1)]),
    );
    const prefixes = new Set(
      inputs.flatMap((ids) => ids.map((_, i) => ids.slice(0, i + 1).join())),
    );
    expect(model.tokens.sampled - before).toBe(prefixes.size);
    expect(prefixes.size).toBeLessThan(
      sum(inputs.map((ids) => ids.length)) / 3,
    );
  });

  test("with a small cache, replies wait their turn and come out the same", async () => {
    const small = await withAdapter("llama", KERNELS[0], precision, {
      cacheTokens: 60,
    });
    expect(idsOf(await small.engine.sample("policy", requests))).toEqual(
      expected,
    );
    await expect(
      small.engine.sample("policy", [request(0, { maxTokens: 40 })]),
    ).rejects.toThrow("engine.cacheTokens is 60");
  });

  test("requests join a running batch, grow its cache, and leave it early", async () => {
    const long = [request(1, { maxTokens: 150, stopIds: [], seeds: [1, 2] })];
    const crowd = range(70).map((i) => request(i % 4, { maxTokens: 14 }));
    const order = [];
    const first = engine
      .sample("policy", long)
      .finally(() => order.push("long"));
    for (const _ of range(5)) await setImmediate();
    const late = await engine
      .sample("policy", crowd)
      .finally(() => order.push("late"));
    expect(idsOf(late)).toEqual(range(70).map((i) => expected[i % 4]));
    expect(idsOf(await first)).toEqual(await alone(long));
    expect(order).toEqual(["late", "long"]);
  });

  test("a prompt longer than one step's rows is taken in pieces", async () => {
    const promptIds = randomIds(5, 480);
    const [[sample]] = await engine.sample("policy", [
      request(0, { promptIds, seeds: [1] }),
    ]);
    const [{ logprobs }] = await engine.score(
      "policy",
      [asSequence(promptIds, sample.ids)],
      0.9,
    );
    expect(relativeError(sample.logprobs, logprobs)).toBeLessThan(1e-5);
  });

  test("adapters that sample at once do not mix, and one unloads after its calls", async () => {
    await engine.loadAdapter("other", randomAdapter(architecture, 4));
    const other = idsOf(await engine.sample("other", requests));
    const calls = [
      engine.sample("other", requests),
      engine.sample("policy", requests),
    ];
    await engine.unloadAdapter("other");
    expect((await Promise.all(calls)).map(idsOf)).toEqual([other, expected]);
    expect(other).not.toEqual(expected);
    await expect(engine.sample("other", requests)).rejects.toThrow(
      "not loaded",
    );
  });

  test("weights that are not finite are reported, and the next call works", async () => {
    const broken = randomAdapter(architecture, 4);
    broken.layers[0].fill(Number.NaN);
    await engine.loadAdapter("broken", broken);
    await expect(engine.sample("broken", requests)).rejects.toThrow(
      "logits are not finite",
    );
    expect(idsOf(await engine.sample("policy", requests))).toEqual(expected);
  });
});
