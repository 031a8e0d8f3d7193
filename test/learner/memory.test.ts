import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { loadJob } from "../../lib/job/load.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { MemoryPlanner } from "../../services/learner/memory/fit.ts";
import { withEngine } from "../../services/learner/set-up.ts";

const machine = vi.hoisted(() => ({ total: 0, free: 0 }));
vi.mock("../../lib/engine/memory/free.ts", () => ({
  totalMemory: () => machine.total * 1e9,
  freeMemory: () => machine.free * 1e9,
}));

vi.mock("../../lib/setup/runtime.ts", async () => {
  const { CohortError } = await import("../../lib/errors.ts");
  return {
    ensureRuntime: () => Promise.reject(new CohortError("No compiler.")),
  };
});

const folder = join(import.meta.dirname, "../fixtures/models/qwen2");
/** Qwen2.5-7B's shape. The Hub counts its weights as 7,615,616,512. */
const architecture = {
  ...readArchitecture(folder),
  ...{ layers: 28, hidden: 3584, heads: 28, kvHeads: 4, headDim: 128 },
  ...{ mlp: 18_944, vocab: 152_064 },
};
const WEIGHTS = 7_615_616_512;
const prompts = { shared: 20, usualPrompt: 100, longestPrompt: 200 };
const lengths = { train: prompts, eval: prompts, sft: prompts };

function inputsOf(settings, model = { folder, architecture }) {
  const job = loadJob("quickstart", ["sampling.maxTokens=256", ...settings]);
  const row = { messages: [{ role: "user", content: "1 + 1" }], place: "row" };
  const longest = { train: 800, eval: 0, sft: 0 };
  const data = { train: [row], eval: [], sft: [], longest };
  return { job, data, model, context: 4096 };
}

function planned(
  settings,
  { total = 1000, free = total, samples = true } = {},
) {
  Object.assign(machine, { total, free });
  const inputs = inputsOf(settings);
  return new MemoryPlanner(inputs, inputs.job.engine, samples).fit(lengths);
}

function refusal(...parameters) {
  try {
    planned(...parameters);
  } catch (error) {
    return error;
  }
  throw new Error("The job was not refused.");
}

describe("the estimate", () => {
  const perWeight = (...settings) => {
    const { lasting } = planned(settings).estimate;
    return Object.values(lasting).map((bytes) =>
      Number((bytes / WEIGHTS).toFixed(2)),
    );
  };

  // Bytes of the base, of what is trained, of the optimiser and of the reference.
  test.each([
    [["lora=null"], [0, 12, 8, 0]],
    [
      ["lora=null", "loss.beta=0.1", "optimizer=adamw8bit"],
      [2, 12, 2.03, 0],
    ],
    [
      ["lora=null", "loss.beta=0.1", "loss.refreshEvery=4"],
      [2, 12, 8, 6],
    ],
    // 14.3% of the weights are the embedding and the head.
    [
      ["lora=null", "optimizer=muon"],
      [0, 12, 4.57, 0],
    ],
    [["model.quantize=nf4"], [0.73, 0.15, 0.04, 0]],
  ])(
    "of %j has the bytes for each weight that it should",
    (settings, bytes) => {
      expect(perWeight(...settings)).toEqual(bytes);
    },
  );

  test("has no cache on a cluster's learner, and no training in an evaluation", () => {
    expect(planned([]).estimate.passing.sampling).toBeGreaterThan(
      64 * 256 * 57_344,
    );
    expect(planned([], { samples: false }).estimate.passing.sampling).toBe(0);
    const inputs = inputsOf(["lora=null"]);
    const evaluating = { ...inputs, job: { ...inputs.job, steps: 0 } };
    const { lasting } = new MemoryPlanner(evaluating, {}, true).fit(
      lengths,
    ).estimate;
    expect(lasting).toEqual({
      weights: 2 * WEIGHTS,
      trained: 0,
      optimizer: 0,
      reference: 0,
    });
  });
});

test("an adapter that a job starts from is planned at its own rank", () => {
  const model = { folder, architecture: readArchitecture(folder) };
  const state = (...settings) =>
    new MemoryPlanner(inputsOf(settings, model), {}, true).fit(lengths).estimate
      .lasting.optimizer;
  const from = join(folder, "../../oracle/qwen2/adapter");
  Object.assign(machine, { total: 100, free: 100 });
  expect(state(`lora.from=${from}`)).toBe(state("lora.rank=4"));
});

describe("a job that cannot fit", () => {
  test.each([
    [[], 16, ["model.quantize=nf4"]],
    [["lora=null"], 140, ["optimizer.type=adamw8bit"]],
    [
      ["lora=null", "precision=float32"],
      16,
      ["lora.rank=16", "model.quantize=nf4"],
    ],
    [
      ["engine.recompute=false", "sampling.maxTokens=3000"],
      24,
      ["engine.recompute=true"],
    ],
  ])(
    "%j on %i GB is told settings with which it does",
    (settings, total, first) => {
      const { name, message } = refusal(settings, { total });
      expect(name).toBe("InputError");
      const advice = message
        .split("\n")
        .slice(2)
        .map((line) => line.split(" --set ").slice(1));
      expect(advice[0]).toEqual(first);
      for (const more of advice) {
        const { estimate, available } = planned([...settings, ...more], {
          total,
        });
        expect(estimate.peak).toBeLessThanOrEqual(available);
      }
    },
  );

  test("is told if no setting helps", () => {
    expect(refusal([], { total: 4 }).message).toMatch(
      /about \d+\.\d GB.*\nNo setting saves enough/,
    );
  });

  test("is not at fault if others hold the memory, so a cluster tries it again", () => {
    expect(refusal([], { total: 64, free: 10 }).name).toBe("OutageError");
  });

  test("may overrule the free memory on its own machine, but not on a cluster", () => {
    const settings = ["engine.memoryGigabytes=40"];
    expect(planned(settings, { total: 10 }).available).toBe(40e9);
    expect(refusal(settings, { total: 10, samples: false }).name).toBe(
      "InputError",
    );
    expect(
      refusal(["engine.memoryGigabytes=10"], { samples: false }).message,
    ).toContain("only 10.0 GB");
  });

  test("is refused by a cluster's learner before any weight is read", async () => {
    Object.assign(machine, { total: 12, free: 12 });
    // The folder's weights are not this shape, so loading them would fail otherwise.
    const watch = {
      signal: new AbortController().signal,
      onEvent() {},
      samples: false,
    };
    await expect(
      withEngine(inputsOf([]), {}, watch, async () => {}),
    ).rejects.toThrow("--set model.quantize=nf4");
  });
});

test("a 4-bit checkpoint's own weights cannot be trained", () => {
  const model = { folder, architecture: { ...architecture, quantized: true } };
  expect(
    () => new MemoryPlanner(inputsOf(["lora=null"], model), {}, true),
  ).toThrow("stored in 4 bits");
});

test("an engine that this machine cannot start is an outage, so the job is queued again", async () => {
  Object.assign(machine, { total: 1000, free: 1000 });
  const watch = { signal: new AbortController().signal, onEvent() {} };
  await expect(
    withEngine(inputsOf([]), {}, watch, async () => {}),
  ).rejects.toMatchObject({ name: "OutageError", message: "No compiler." });
});
