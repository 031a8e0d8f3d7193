import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { loadJob, resolveJob } from "../../lib/job/load.ts";
import { folderWith, SAVED_AS } from "./scratch.ts";

const SHORT = "model: org/name\ndata:\n  train: rows.jsonl\n";

function load(text: string | Uint8Array, ...overrides: string[]) {
  const folder = folderWith({ "job.yaml": text, "local/config.json": "{}" });
  return { folder, job: loadJob(join(folder, "job.yaml"), overrides) };
}

describe("a job file", () => {
  test("needs only a model and data", () => {
    const { folder, job } = load(SHORT);
    expect(job).toMatchObject({
      model: { name: "org/name" },
      data: {
        train: { type: "file", path: join(folder, "rows.jsonl") },
        eval: null,
        system: null,
      },
      rewards: [{ type: "number", name: "number", weight: 1 }],
      steps: 20,
      sampling: { temperature: 1, maxTokens: 256 },
      loss: { type: "dapo", epsilon: 0.2, beta: 0 },
      optimizer: { betas: [0.9, 0.999], epsilon: 1e-8, maxGradNorm: 1 },
      checkpoint: { everySeconds: 60, keep: 2 },
    });
  });

  test.each([
    ["loss: grpo", { loss: { type: "grpo", epsilon: 0.2 } }],
    ["loss: {beta: 0.04}", { loss: { type: "dapo", beta: 0.04 } }],
    ["optimizer: {learningRate: 1e-5}", { optimizer: { learningRate: 1e-5 } }],
    ["rewards: number", { rewards: [{ type: "number" }] }],
    ["rewards: [a/b.ts]", { rewards: [{ type: "module", name: "b" }] }],
    ["rewards: {path: b.js, weight: 2}", { rewards: [{ weight: 2 }] }],
    ["batch:\n  # prompts: 4", { batch: { prompts: 8 } }],
    ["steps: &n 7\nseed: *n", { steps: 7, seed: 7 }],
  ])("may say %j", (line, expected) => {
    expect(load(SHORT + line).job).toMatchObject(expected);
  });

  test("reads 3e-4 as a number even under a YAML 1.1 directive", () => {
    const text = `%YAML 1.1\n---\n${SHORT}optimizer: {learningRate: 3e-4}`;
    expect(load(text).job.optimizer.learningRate).toBe(0.0003);
  });

  test.each(Object.entries(SAVED_AS))("may be saved as %s", (_, save) => {
    const { job } = load(save(`${SHORT}  system: Réponds 🙂\nsteps: 3\n`));
    expect(job).toMatchObject({ data: { system: "Réponds 🙂" }, steps: 3 });
  });

  test.each([
    [String.raw`Use \boxed{}`, String.raw`Use \boxed{}`],
    [String.raw`'Use \boxed{}'`, String.raw`Use \boxed{}`],
    [String.raw`"Use\n\t\\boxed{}\u0008"`, "Use\n\t\\boxed{}\b"],
  ])("keeps the backslashes of %s", (written, system) => {
    expect(load(`${SHORT}  system: ${written}`).job.data.system).toBe(system);
  });

  test("may be JSON, indented with tabs", () => {
    const input = { model: "a/b", data: { train: "x" }, rewards: ["number"] };
    expect(load(JSON.stringify(input, null, "\t")).job.model.name).toBe("a/b");
  });

  test("has paths that start from its own folder", () => {
    const { folder, job } = load(
      "model: local\ndata: {train: ../a.jsonl, eval: ~/b.jsonl}\nrewards: r.ts",
    );
    expect(job).toMatchObject({
      model: { name: join(folder, "local") },
      data: {
        train: { path: join(folder, "../a.jsonl") },
        eval: { path: join(homedir(), "b.jsonl") },
      },
      rewards: [{ path: join(folder, "r.ts") }],
    });
  });
});

describe("--set", () => {
  test("reaches inside a shorthand", () => {
    const { job } = load(
      `${SHORT}loss: grpo\nrewards: number`,
      "model.context=512",
      "loss.beta=4e-2",
      "rewards.0.weight=2",
    );
    expect(job).toMatchObject({
      model: { name: "org/name", context: 512 },
      loss: { type: "grpo", beta: 0.04 },
      rewards: [{ type: "number", weight: 2 }],
    });
  });

  test("keeps the rest of a section, and the last one wins", () => {
    const text = `${SHORT}loss: {beta: 0.1}\nbatch: {replies: 4}`;
    const sets = ["loss=grpo", "batch={prompts: 2}", "steps=1", "steps=2"];
    expect(load(text, ...sets).job).toMatchObject({
      loss: { type: "grpo", beta: 0.1 },
      batch: { prompts: 2, replies: 4 },
      steps: 2,
    });
  });

  test("has paths that start from the current folder", () => {
    const { folder, job } = load(
      `${SHORT}rewards: [a.ts]`,
      "data.eval=x=1.jsonl",
      "rewards[1]=b.ts",
    );
    expect(job.data.eval).toEqual({ type: "file", path: resolve("x=1.jsonl") });
    expect(job.rewards).toMatchObject([
      { path: join(folder, "a.ts") },
      { path: resolve("b.ts") },
    ]);
  });

  test("drops the revision of a model that it replaces", () => {
    const text = "model: {name: a/b, revision: abc}\ndata: x.jsonl";
    expect(load(text, "model=c/d").job.model.revision).toBeNull();
    expect(load(text, "model.context=9").job.model.revision).toBe("abc");
  });
});

describe("a recipe", () => {
  test("quickstart has the defaults, but for its data and its 24 tokens", () => {
    const job = loadJob("quickstart", []);
    expect(job).toMatchObject({
      model: { name: "HuggingFaceTB/SmolLM2-135M-Instruct" },
      batch: { prompts: 8, replies: 8 },
      lora: { rank: 16, alpha: 32 },
      optimizer: { learningRate: 0.0001 },
    });
    const { model, data } = job;
    const sampling = { maxTokens: 24 };
    expect(resolveJob({ model, data, sampling }, ".")).toEqual(job);
  });

  test("is extended option by option", () => {
    const { job } = load("extends: quickstart\nsampling: {temperature: 0.7}");
    expect(job.sampling).toMatchObject({ temperature: 0.7, maxTokens: 24 });
    expect(job.data.eval).toEqual({ type: "generator", name: "small-sums" });
  });

  test("loses its generator, for evaluation too, to a new data.train", () => {
    const text = "extends: quickstart\ndata: {train: a.jsonl}";
    const { folder, job } = load(text);
    expect(job.data).toMatchObject({ eval: null, system: expect.any(String) });
    expect(job.data.train).toEqual({
      type: "file",
      path: join(folder, "a.jsonl"),
    });
    const sets = ["data.eval=b.jsonl", "data.train=a.jsonl"];
    expect(loadJob("quickstart", sets).data.eval?.type).toBe("file");
  });

  test("can have its evaluation and system message switched off", () => {
    const job = loadJob("quickstart", ["data.eval=null", "data.system=null"]);
    expect(job.data).toMatchObject({ eval: null, system: null });
  });
});

test.each([
  SHORT,
  "extends: quickstart",
  "extends: quickstart\nmodel: local\ndata: a.jsonl\nrewards: [number, b.ts]\nengine: {threads: 2}",
])("a resolved job, stored as JSON, resolves to itself: %j", (text) => {
  const { job } = load(text);
  expect(resolveJob(JSON.parse(JSON.stringify(job)), "/")).toStrictEqual(job);
});

test.each([
  [["data.passes=2"], { steps: null, data: { passes: 2 } }],
  [["data.passes=2", "steps=3"], { steps: 3, data: { passes: null } }],
  [
    ["data.train.limit=5"],
    { data: { train: { name: "small-sums", limit: 5 } } },
  ],
  [["data.train=hub:a/b"], { data: { train: { type: "hub" }, eval: null } }],
  [
    ["optimizer={betas: [0.5, 0.6], weightDecay: 0.1}", "optimizer=muon"],
    { optimizer: { type: "muon", weightDecay: 0.1, learningRate: 1e-4 } },
  ],
  [
    ["template.raw=true", "template.text=x"],
    { template: { raw: false, text: "x" } },
  ],
  [["lora=null", "lora.rank=4"], { lora: { rank: 4, alpha: 32 } }],
  [["lora.from=start"], { lora: { from: `${process.cwd()}/start` } }],
])("%j drops only what it makes meaningless", (overrides, expected) => {
  expect(loadJob("quickstart", overrides)).toMatchObject(expected);
});

test("SFT alone needs no prompts", () => {
  const job = { model: "a/b", steps: 0, sft: { data: "rows.jsonl" } };
  expect(resolveJob(job, "/here").sft.data.path).toBe("/here/rows.jsonl");
});

test.each([
  ["checkpoint.best=true|data.eval=null", "needs held-out rows"],
  ["lora=null|model.quantize=nf4", "needs an adapter to train"],
  ["rewards={type: environment, name: won}", "the job has no environment"],
  ["environment={type: calculator, evalOnly: true}", "to evaluate with"],
  ["steps=null", "steps is null, so the job would never end"],
  [
    "lengthPenalty.tokens=25",
    "must be at most sampling.maxTokens, which is 24",
  ],
])("%s contradicts the rest of the job", (override, message) => {
  expect(() => loadJob("quickstart", override.split("|"))).toThrow(message);
});
