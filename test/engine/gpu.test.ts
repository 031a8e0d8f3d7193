/** The GPU's programs, run on the CPU. `npm run test:gpu` holds them to every parity test. */

import { describe, expect, test, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { ATTENTION_BLOCK } from "../../lib/engine/buckets.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { optimizer } from "../../lib/job/sections/optimizer.ts";
import {
  asSequence,
  joined,
  localEngine,
  modelFolder,
  randomAdapter,
  randomIds,
  relativeError,
} from "./harness.ts";

const request = (settings) => ({
  promptIds: randomIds(1, 9),
  seeds: range(4),
  temperature: 1,
  maxTokens: 6,
  stopIds: [],
  ...settings,
});
const sequences = range(3).map((i) =>
  asSequence(randomIds(9, 6), randomIds(i, 60)),
);
const gradients = ({ logprobs }) => logprobs.map(() => -1);
const settingsOf = (type) => optimizer.parse({ type, learningRate: 1e-3 });

/** The size of each tensor that `work` copies from the device to the host. */
async function readsOf(work) {
  const backend = tf.backend();
  const { binding } = backend;
  const read = vi.fn(binding.tensorDataSync);
  backend.binding = Object.create(binding, { tensorDataSync: { value: read } });
  try {
    await work();
    return read.mock.results.map(({ value }) => value.length);
  } finally {
    backend.binding = binding;
  }
}

describe("all that the engine does", async () => {
  const texts = [];
  const onCompile = ({ module }) => texts.push(module.text);
  const reads = {};

  const nf4 = localEngine("qwen3", "gpu", "bf16", {
    quantize: "nf4",
    onCompile,
  });
  const adapter = { ...randomAdapter(nf4.architecture, 1, 8), dropout: 0.1 };
  const filters = { topK: 9, topP: 0.9, minP: 0.01, repetitionPenalty: 1.2 };
  const lora = await nf4.engine.startTraining(adapter);
  await lora.share("policy");
  reads.decoding = await readsOf(() =>
    nf4.engine.sample("policy", [request(filters)]),
  );
  reads.backward = await readsOf(() =>
    lora.backward(sequences, 1, gradients, { dropoutSeed: 1 }),
  );
  reads.update = await readsOf(() => lora.update(settingsOf("adamw8bit")));
  reads.reference = await readsOf(() => lora.refreshReference(0.5));

  const { engine } = localEngine("qwen2", "gpu", "bf16", { onCompile });
  const all = await engine.startTraining({ folder: modelFolder("qwen2") });
  await all.backward(sequences, 1, gradients);
  // AdamW takes what is not a matrix.
  reads.wholeUpdate = await readsOf(() => all.update(settingsOf("muon")));

  test("is plain StableHLO, with no call to a kernel", () => {
    const ops = new Set(texts.join().match(/(?<== ")[\w.]+(?="\()/g));
    expect(ops).toContain("stablehlo.while");
    expect([...ops].filter((op) => !op.startsWith("stablehlo."))).toEqual([]);
    expect(ops).not.toContain("stablehlo.custom_call");
  });

  test("has every product on bf16 operands, summed in float32", () => {
    const products = texts.join("\n").match(/"stablehlo.dot_general".*/g);
    const types = (line) => line.match(/b?f\d+(?=>)/g).join();
    expect(products.length).toBeGreaterThan(100);
    expect(new Set(products.map(types))).toEqual(new Set(["bf16,bf16,f32"]));
  });

  test("a decoding step reads back twice: ids, and their log-probs", () => {
    // Six steps, of four replies padded to sixteen.
    expect(reads.decoding).toEqual(Array(2 * 6).fill(16));
  });

  test("a micro-batch reads back once: a log-prob and an entropy for each token", () => {
    // 180 tokens, in two chunks of 128.
    expect(reads.backward).toEqual([2 * 256]);
  });

  test("an update reads back once: each tensor's squared norm", async () => {
    expect(reads.update).toEqual([nf4.architecture.layers]);
    expect(reads.wholeUpdate).toEqual([(await all.gradient()).length]);
    expect(reads.reference).toEqual([]);
  });
});

test("over several blocks, sampling and learning match the eager reference", async () => {
  const promptIds = randomIds(2, 2 * ATTENTION_BLOCK + 20);
  async function run(kernels, replies) {
    const { engine, architecture } = localEngine("llama", kernels, "float32", {
      microBatchTokens: 1024,
    });
    const adapter = randomAdapter(architecture, 1);
    await engine.loadAdapter("policy", adapter);
    const samples =
      replies ?? (await engine.sample("policy", [request({ promptIds })]))[0];
    const trainer = await engine.startTraining(adapter);
    const scores = [];
    await trainer.backward(
      samples.map(({ ids }) => asSequence(promptIds, ids)),
      1,
      (found, index) => {
        scores[index] = found.logprobs;
        return gradients(found);
      },
    );
    const gradient = joined(await trainer.gradient());
    return { samples, logprobs: joined(scores), gradient };
  }
  const actual = await run("gpu");
  const expected = await run("eager", actual.samples);
  const sampled = joined(actual.samples.map(({ logprobs }) => logprobs));
  expect(relativeError(sampled, expected.logprobs)).toBeLessThan(2e-5);
  expect(relativeError(actual.logprobs, expected.logprobs)).toBeLessThan(2e-5);
  expect(relativeError(actual.gradient, expected.gradient)).toBeLessThan(5e-5);
});

test("attention's largest value grows with the length, not with its square", () => {
  function largest(kernels, rows) {
    let text = "";
    const ops = choosePrimitives(kernels, "bf16");
    const x = tf.zeros([rows, 4]);
    new Compiler(({ module }) => {
      text = module.text;
    }).program(({ x, ends }) =>
      tf.grad((x) =>
        ops.attendTree({ q: x, k: x, v: x, headDim: 4 }, { ends }),
      )(x),
    )({ x, ends: tf.fill([rows], rows, "int32") });
    const sizes = text
      .match(/(?<=tensor<)(\d+x)+/g)
      .map((shape) => shape.match(/\d+/g).reduce((a, b) => a * b, 1));
    return Math.max(...sizes);
  }
  expect(largest("gpu", 1024) / largest("gpu", 512)).toBe(2);
  expect(largest("none", 1024) / largest("none", 512)).toBe(4);
});
