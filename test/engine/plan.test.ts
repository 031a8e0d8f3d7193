import { expect, test } from "vitest";
import { usefulFlops } from "../../lib/engine/flops.ts";
import { estimateMemory } from "../../lib/engine/memory/estimate.ts";
import { choosePlan } from "../../lib/engine/plan.ts";
import { randomStream } from "../../lib/random.ts";

const smolLm2 = {
  layers: 30,
  hidden: 576,
  heads: 9,
  kvHeads: 3,
  headDim: 64,
  mlp: 1536,
  vocab: 49152,
  tiedHead: true,
  biased: [],
};
const machine = (gibibytes) => ({
  cores: 6,
  memoryBytes: gibibytes * 2 ** 30,
  kernels: ["avx2", "none"],
});
const job = (longestSequence, plan) => {
  const prompts = { shared: 0, usualPrompt: longestSequence - 50 };
  const step = {
    count: 8,
    replies: 8,
    ...prompts,
    longestPrompt: prompts.usualPrompt,
    reply: 50,
  };
  const training = {
    adapterSize: 162_816,
    optimizers: ["adamw"],
    reference: "none",
    versions: 2,
    batches: [step],
  };
  const workload = {
    precision: "bf16",
    nf4: new Set(),
    sampled: [step],
    training,
  };
  return { precision: "bf16", longestSequence, plan, workload };
};

test("layers are recomputed only when the longest sequence would not fit otherwise", () => {
  expect(choosePlan(smolLm2, job(4000), machine(24)).recompute).toBe(false);
  expect(choosePlan(smolLm2, job(300), machine(2)).recompute).toBe(false);
  expect(choosePlan(smolLm2, job(4000), machine(2)).recompute).toBe(true);
});

test("a small machine gets smaller micro-batches, and a cache that holds one sequence", () => {
  const [small, large] = [1, 24].map((size) =>
    choosePlan(smolLm2, job(30_000), machine(size)),
  );
  expect(small.microBatchTokens).toBeLessThan(large.microBatchTokens);
  expect(small.cacheTokens).toBe(30_000);
});

test("with memory to spare, a long prompt's replies share a micro-batch and are sampled together", () => {
  const plan = choosePlan(smolLm2, job(2050), machine(24));
  expect(plan.microBatchTokens).toBeGreaterThanOrEqual(2000 + 8 * 50);
  expect(plan.cacheTokens).toBeGreaterThanOrEqual(64 * 2050);
});

test("with memory to spare, the plan does not depend on how much", () => {
  expect(choosePlan(smolLm2, job(700), machine(8))).toEqual(
    choosePlan(smolLm2, job(700), machine(500)),
  );
});

test("a plan's estimate is within the memory whenever the smallest plan's is", () => {
  const random = randomStream(5);
  let tight = 0;
  for (let trial = 0; trial < 30; trial++) {
    const needs = job(60 + Math.floor(random() * 8000));
    const here = machine(1 + 4 * random());
    const peak = (there) =>
      estimateMemory(smolLm2, needs.workload, choosePlan(smolLm2, needs, there))
        .peak;
    if (peak(machine(0)) > here.memoryBytes) continue;
    expect(peak(here)).toBeLessThanOrEqual(here.memoryBytes);
    if (peak(machine(500)) > here.memoryBytes) tight++;
  }
  expect(tight).toBeGreaterThan(5);
});

test("a worker's cache takes at most half of what its model leaves", () => {
  const { cacheTokens } = choosePlan(
    smolLm2,
    { precision: "bf16", longestSequence: 1024 },
    machine(2),
  );
  const cacheBytes = cacheTokens * 30 * 2 * 3 * 64 * 2;
  expect(cacheBytes).toBeLessThan((2 * 2 ** 30 - 269e6) / 2);
  expect(cacheTokens).toBeGreaterThan(8 * 1024);
});

test("a stored plan is kept whole on another machine", () => {
  const plan = {
    device: "cpu",
    threads: 2,
    kernels: "none",
    microBatchTokens: 77,
    recompute: true,
    cacheTokens: 500,
  };
  expect(choosePlan(smolLm2, job(100, plan), machine(24))).toEqual(plan);
});

test("kernels that the processor lacks are refused, never replaced in silence", () => {
  expect(() =>
    choosePlan(smolLm2, job(100, { kernels: "avx512" }), machine(24)),
  ).toThrow("Use avx2 or none");
});

test("one token costs twice SmolLM2's 134,479,872 matrix weights, plus attention", () => {
  const work = { positions: [9], headRows: 1, adapterSize: 0, backward: false };
  expect(usefulFlops(smolLm2, work)).toBe(2 * 134_479_872 + 4 * 30 * 576 * 10);
});
