import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isMet } from "../../bench/part.ts";
import { judgeSoak } from "../../bench/scale/flatness.ts";
import { writeConfig, writeRandomModel } from "../../bench/scale/models.ts";
import { lastStepSeconds } from "../../bench/scale/probed.ts";
import { range, sum } from "../../lib/arrays.ts";
import { EMBEDDING, weightList } from "../../lib/model/architecture.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { scratch } from "../setup/scratch.ts";

test.each([
  ["Qwen3-0.6B", 596_049_920],
  ["Qwen3-4B", 4_022_468_096],
  ["Qwen3-8B", 8_190_735_360],
])("%s has the published number of weights", async (name, count) => {
  const shapes = weightList(await writeConfig(scratch(), name));
  const sizes = shapes.map(({ shape }) => shape.reduce((a, b) => a * b));
  expect(sum(sizes)).toBe(count);
});

test("a random model has a new model's weights, and a token for each id and digit", async () => {
  const folder = join(scratch(), "model");
  const { vocab, hidden } = await writeRandomModel(folder, "tiny");
  const file = openWeights(folder);
  const values = toFloat32(file.read(EMBEDDING, [vocab, hidden]));
  file.close();
  expect(Math.hypot(...values) / Math.sqrt(values.length)).toBeCloseTo(0.02, 3);

  const { encode, spell } = loadTokenizer(folder, { raw: true });
  expect(encode("20480011")).toHaveLength(8);
  expect(new Set(range(vocab).map((id) => spell([id]))).size).toBe(vocab);
});

test("a step's time is that of its last sampling and learning, without what follows", () => {
  const step = [
    ["sampling", 1],
    [undefined, 2],
    ["learning", 4],
    ["publishing", 9],
  ];
  const readings = [
    ...step,
    ...step.map(([begins, at]) => [begins, 10 * at]),
    ["sampling", 99],
  ].map(([begins, cpuSeconds]) => ({ begins, cpuSeconds }));
  expect(lastStepSeconds({ readings })).toEqual({ sampling: 30, learning: 50 });
  expect(() => lastStepSeconds({ readings: readings.slice(0, 3) })).toThrow(
    "did not see publishing begin",
  );
});

describe("a soak", () => {
  /** Each of `faults` gives what is added by a step. Warming up costs in all of them. */
  function missed(faults = {}, otherCpuShare = 0) {
    const extra = (name, step) => step * (faults[name] ?? 0);
    const warmed = (step) => Math.min(step, 100);
    const readings = range(1000).map((step) => ({
      pid: 1,
      role: "engine",
      step,
      cpuSeconds: step * (1 + extra("cpu", step)) + warmed(step),
      residentBytes: 3e8 + 1e6 * warmed(step) + extra("bytes", step),
      usage: {
        programs: warmed(step) + extra("programs", step),
        tensors: 90 + (step % 3) + extra("tensors", step),
      },
    }));
    const steps = range(1000).map((i) => ({
      seconds: 1 + extra("seconds", i),
    }));
    return judgeSoak({ readings, steps, otherCpuShare })
      .targets.filter((target) => !isMet(target))
      .map(({ name }) => name.split(":")[0]);
  }

  test("that only warms up is flat", () => {
    expect(missed()).toEqual([]);
  });

  test.each([
    ["The engine's", { bytes: 2e4 }],
    ["Median step", { seconds: 4e-4 }],
    ["Processor time", { cpu: 2e-4 }],
    ["Programs", { programs: 0.03 }],
    ["Tensors alive", { tensors: 0.01 }],
  ])("misses %s if that grows", (name, faults) => {
    expect(missed(faults)).toEqual([name]);
  });

  test("misses both bounds on memory if it grows faster", () => {
    expect(missed({ bytes: 5e4 })).toEqual(["Resident memory", "The engine's"]);
  });

  test("on a busy machine is judged by its processor time alone", () => {
    expect(missed({ seconds: 4e-4, cpu: 2e-4 }, 0.5)).toEqual([
      "Processor time",
    ]);
  });
});
