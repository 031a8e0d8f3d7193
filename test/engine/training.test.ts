import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { BASE_POLICY } from "../../lib/engine/model.ts";
import { packSequences } from "../../lib/engine/prefix-tree.ts";
import { scoreTree } from "../../lib/engine/tree-pass.ts";
import { liveTensors } from "../../lib/engine/xla/tensorflow.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { scratch } from "../setup/scratch.ts";
import {
  asSequence,
  isPlain,
  joined,
  KERNELS,
  localEngine,
  randomAdapter,
  randomIds,
  relativeError,
} from "./harness.ts";

const SETTINGS = {
  learningRate: 1e-3,
  betas: [0.9, 0.999],
  epsilon: 1e-8,
  weightDecay: 0,
  maxGradNorm: 1,
};

// Three groups under one system message. Replies begin alike, two are equal, and
// one has a gap in its mask. There are more masked tokens than one chunk of logits.
const system = randomIds(0, 13);
const sequences = range(3).flatMap((group) =>
  [1, 29, 40, 40].map((length, reply) =>
    asSequence(
      [...system, ...randomIds(1 + group, 4 + 3 * group)],
      [
        ...randomIds(9, 3),
        ...randomIds(10 * group + length, length + (group && reply)),
      ].slice(0, length + 30 * Number(reply === 1)),
    ),
  ),
);
sequences.push(
  asSequence(system, randomIds(77, 60)),
  asSequence([5], [6]),
  asSequence(system, []),
);
sequences[2].mask.fill(0, 20, 25);
const lossGradient = ({ logprobs }, index) =>
  logprobs.map((_, token) => Math.sin(index + 3 * token));

async function gradientOf({ engine, architecture }, calls) {
  const trainer = await engine.startTraining(randomAdapter(architecture, 1));
  const scores = [];
  for (const indices of calls) {
    await trainer.backward(
      indices.map((index) => sequences[index]),
      0.8,
      (found, i) => {
        scores[indices[i]] = found;
        return lossGradient(found, indices[i]);
      },
    );
  }
  const gradient = joined(await trainer.gradient());
  await trainer.close();
  const all = (key) =>
    joined(scores.filter(Boolean).map((found) => found[key]));
  return { gradient, logprobs: all("logprobs"), entropies: all("entropies") };
}

const together = [range(sequences.length)];
const oneAtATime = range(sequences.length).map((index) => [index]);

describe.each(["llama", "qwen2", "qwen3"])("%s", async (family) => {
  // Op by op, with nothing shared between sequences.
  const reference = await gradientOf(localEngine(family, "eager"), oneAtATime);

  async function expectReference(local, tolerance) {
    const actual = await gradientOf(local, together);
    for (const key of ["logprobs", "entropies", "gradient"]) {
      expect(relativeError(actual[key], reference[key]), key).toBeLessThan(
        tolerance,
      );
    }
  }

  test.each(KERNELS)(
    "a compiled prefix tree gives the plain gradient in float32, with kernels: %s",
    (kernels) => expectReference(localEngine(family, kernels), 5e-5),
  );

  test.each(KERNELS)(
    "and is close to it in bf16, with kernels: %s",
    (kernels) => expectReference(localEngine(family, kernels, "bf16"), 0.06),
  );

  test("small micro-batches with recomputation give the plain gradient", () =>
    expectReference(
      localEngine(family, KERNELS[0], "float32", {
        microBatchTokens: 50,
        recompute: true,
      }),
      5e-5,
    ));
});

test("the batch spans several chunks of logits", () => {
  const distinct = new Set(
    sequences.flatMap(({ ids, mask }) =>
      ids.flatMap((_, i) => (mask[i] ? [ids.slice(0, i + 1).join()] : [])),
    ),
  );
  expect(distinct.size).toBeGreaterThan(256);
});

test.each(KERNELS)(
  "recomputation keeps no activations and gives the same gradient, with kernels: %s",
  async (kernels) => {
    const run = async (local) => {
      const trainer = await local.engine.startTraining(
        randomAdapter(local.architecture, 1),
      );
      const before = liveTensors();
      let kept = 0;
      await trainer.backward(sequences, 1, (scores, index) => {
        kept = liveTensors() - before;
        return lossGradient(scores, index);
      });
      return { kept, gradient: joined(await trainer.gradient()) };
    };
    const local = localEngine("qwen3", kernels, "bf16");
    const plain = await run(local);
    const lean = await run(
      localEngine("qwen3", kernels, "bf16", { recompute: true }),
    );
    // Otherwise a layer keeps six of its products (the seventh is its output) and
    // seven thin LoRA ones. All but `none` also keep attention's result.
    const kept = 6 + 7 + (kernels === "none" ? 0 : 1);
    expect(plain.kept - lean.kept).toBe(kept * local.architecture.layers);
    expect(relativeError(lean.gradient, plain.gradient)).toBeLessThanOrEqual(
      isPlain(kernels) ? 0.01 : 0,
    );
  },
);

describe("on the default path", () => {
  const local = localEngine("qwen3", KERNELS[0], "bf16");
  const { engine, model, architecture } = local;

  test("a shared token is computed once", async () => {
    const before = model.tokens.trained;
    await gradientOf(local, [[4, 4, 4]]);
    expect(model.tokens.trained - before).toBe(sequences[4].ids.length - 1);
  });

  test("a prefix that a cut repeats is not useful work", () => {
    const prompt = randomIds(1, 30);
    const pair = [2, 3].map((seed) => asSequence(prompt, randomIds(seed, 9)));
    const flopsWithin = (rows) => {
      const before = model.usefulFlops;
      const trees = packSequences(pair, rows);
      for (const tree of trees) scoreTree(model, BASE_POLICY, tree, 1);
      return [trees.length, model.usefulFlops - before];
    };
    const [, whole] = flopsWithin(100);
    expect(flopsWithin(40)).toEqual([2, whole]);
  });

  test("an update far below bf16's resolution of the weights still moves the log-probs", async () => {
    const adapter = randomAdapter(architecture, 1);
    await engine.loadAdapter("faint", { ...adapter, alpha: 1e-3 });
    const [base] = await engine.score(null, [sequences[1]], 1);
    const [faint] = await engine.score("faint", [sequences[1]], 1);
    expect(faint.logprobs).not.toEqual(base.logprobs);
    await engine.unloadAdapter("faint");
  });

  test("a gradient that is not finite reaches neither the weights nor the optimiser", async () => {
    const adapter = randomAdapter(architecture, 1);
    const trainer = await engine.startTraining(adapter);
    await trainer.backward(sequences, 1, ({ logprobs }) =>
      logprobs.map(() => Infinity),
    );
    expect((await trainer.update(SETTINGS)).applied).toBe(false);
    expect(await trainer.adapter()).toEqual(adapter);
    const folder = scratch();
    await trainer.saveState(folder);
    expect(
      openSafetensors(join(folder, "optimizer.safetensors")),
    ).toMatchObject({ names: [], metadata: { updates: "0" } });
    await trainer.backward(sequences, 1, lossGradient);
    expect((await trainer.update(SETTINGS)).applied).toBe(true);
    await trainer.close();
  });

  test("no tensor outlives sampling, scoring and training, even after errors", async () => {
    const request = {
      promptIds: system,
      seeds: [1, 2],
      temperature: 1,
      maxTokens: 5,
      stopIds: [],
    };
    const before = liveTensors();
    const trainer = await engine.startTraining(randomAdapter(architecture, 1));
    for (const step of range(2)) {
      await engine.loadAdapter(`v${step}`, await trainer.adapter());
      await engine.sample(`v${step}`, [request]);
      await engine.score(`v${step}`, sequences, 1);
      await trainer.backward(sequences, 1, lossGradient);
      await trainer.update(SETTINGS);
      await engine.unloadAdapter(`v${step}`);
    }
    const broken = randomAdapter(architecture, 1);
    broken.layers[0].fill(Number.NaN);
    await engine.loadAdapter("broken", broken);
    await expect(engine.sample("broken", [request])).rejects.toThrow(
      "not finite",
    );
    await engine.unloadAdapter("broken");
    const failing = () => {
      throw new Error("no loss");
    };
    await expect(trainer.backward(sequences, 1, failing)).rejects.toThrow(
      "no loss",
    );
    await expect(
      trainer.backward([asSequence([1], [9999])], 1, lossGradient),
    ).rejects.toThrow("outside the model's vocabulary");
    await trainer.close();
    expect(liveTensors()).toBe(before);
  });
});
