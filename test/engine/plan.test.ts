import { expect, test } from "vitest";
import { usefulFlops } from "../../lib/engine/flops.ts";
import { choosePlan } from "../../lib/engine/plan.ts";

const smolLm2 = {
  layers: 30,
  hidden: 576,
  heads: 9,
  kvHeads: 3,
  headDim: 64,
  mlp: 1536,
  vocab: 49152,
  tiedHead: true,
};
const machine = (gibibytes) => ({
  cores: 6,
  memoryBytes: gibibytes * 2 ** 30,
  kernels: ["avx2", "none"],
});
const job = (longestSequence, plan) => ({
  precision: "bf16",
  longestSequence,
  plan,
});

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

test("a stored plan is kept whole on another machine", () => {
  const plan = {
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
