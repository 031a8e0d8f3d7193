import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { upToStop } from "../../lib/model/stops.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import {
  asSequence,
  isPlain,
  joined,
  KERNELS,
  localEngine,
  modelFolder,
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
async function bothSides({ engine, architecture }, settings = {}) {
  const asked = requests.map((request) => ({ ...request, ...settings }));
  const groups = await engine.sample("policy", asked);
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
        isPlain(kernels) ? 0.02 : 0,
      );
    },
  );
});

test("greedy replies under a repetition penalty are those of transformers", async () => {
  const { prompt, greedy } = JSON.parse(
    readFileSync("test/fixtures/oracle/sampling.json", "utf8"),
  );
  const { engine } = localEngine("llama", KERNELS[0]);
  const settings = { temperature: 0, seeds: [0], maxTokens: 24, stopIds: [] };
  const groups = await engine.sample(
    null,
    greedy.map(({ repetitionPenalty }) => ({
      ...settings,
      promptIds: prompt,
      repetitionPenalty,
    })),
  );
  expect(idsOf(groups).flat()).toEqual(greedy.map(({ ids }) => ids));
});

describe("batching", async () => {
  const precision = isPlain(KERNELS[0]) ? "float32" : "bf16";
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
  const smallCache = withAdapter("llama", KERNELS[0], precision, {
    cacheTokens: 60,
  });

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
    const small = await smallCache;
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

  test.each([
    { topK: 2 },
    { topP: 0.3 },
    { minP: 0.7 },
    { repetitionPenalty: 3 },
  ])(
    "%o changes the replies, and the learner's ratio stays 1",
    async (filter) => {
      const { groups, sampler, learner } = await bothSides(
        { engine, architecture },
        filter,
      );
      expect(idsOf(groups)).not.toEqual(expected);
      expect(relativeError(sampler, learner)).toBeLessThan(1e-5);
    },
  );

  test("a filter changes no other reply of its batch", async () => {
    const filtered = request(1, { topK: 3, repetitionPenalty: 2 });
    const groups = await engine.sample("policy", [filtered, ...requests]);
    expect(idsOf(groups.slice(1))).toEqual(expected);
  });

  test("a stop string ends a reply at the token that completes it, and no more is computed", async () => {
    const { spell } = loadTokenizer(modelFolder("llama"));
    const open = request(2, { seeds: [7], stopIds: [], maxTokens: 40 });
    const [[{ ids }]] = await engine.sample("policy", [open]);
    const end = range(38).find(
      (i) => i > 2 && /^[ -~]{3,}$/.test(spell(ids.slice(i - 3, i))),
    );
    const stop = [spell(ids.slice(end - 3, end)), "never said"];
    const before = model.tokens.sampled;
    const [[stopped]] = await engine.sample("policy", [{ ...open, stop }]);
    expect(stopped).toMatchObject({ ids: ids.slice(0, end), finished: true });
    expect(model.tokens.sampled - before).toBe(open.promptIds.length + end - 1);
    expect(upToStop(spell(ids), { stop })).toBe(spell(stopped.ids));
  });

  /** Each conversation's replies, over turns that each add to all that came before. */
  async function converse(engine, names, turns) {
    const contexts = names.map((_, i) => randomIds(40 + i, 6));
    const samples = [];
    for (const turn of range(turns)) {
      const groups = await engine.sample(
        "policy",
        names.map((session, i) => ({
          ...request(0, { seeds: [turn], stopIds: [], maxTokens: 5 }),
          promptIds: contexts[i],
          session,
        })),
      );
      for (const [i, [sample]] of groups.entries()) {
        contexts[i] = [...contexts[i], ...sample.ids, ...randomIds(turn, 3)];
        samples.push(sample);
      }
    }
    return samples;
  }
  const names = ["a", "b", "c"];
  const nameless = names.map(() => undefined);
  async function computed(work) {
    const before = model.tokens.sampled;
    await work();
    return model.tokens.sampled - before;
  }

  test("a session's turn computes only its new tokens, until it is released", async () => {
    const tensors = tf.memory().numTensors;
    const afresh = await converse(engine, nameless, 4);
    const tokens = await computed(async () =>
      expect(idsOf([await converse(engine, names, 4)])).toEqual(
        idsOf([afresh]),
      ),
    );
    // The prompt, four replies less the last token, and three answers to them.
    expect(tokens).toBe(names.length * (6 + 4 * 5 - 1 + 3 * 3));

    await engine.release("policy", ["a", "unknown"]);
    // The other two run their last prompt token again, for its logits.
    expect(await computed(() => converse(engine, names, 1))).toBe(10 + 2 * 5);
    await engine.release("policy", names);
    expect(tf.memory().numTensors).toBe(tensors);
  });

  test("sessions give way when the cache is short, and their replies stay the same", async () => {
    const small = await smallCache;
    const replies = await converse(small.engine, names, 5);
    expect(idsOf([replies])).toEqual(
      idsOf([await converse(engine, nameless, 5)]),
    );
    expect(idsOf(await small.engine.sample("policy", requests))).toEqual(
      expected,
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
