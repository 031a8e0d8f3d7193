import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { subjectOf } from "../../cli/local/evaluation-job.ts";
import { scratch } from "../setup/scratch.ts";

const model = resolve("test/fixtures/models/llama");

function subject(flags, options = {}) {
  const data = { train: "rows.jsonl", eval: "rows.jsonl" };
  const folder = scratch({ "job.json": { model, data, ...options } });
  return subjectOf(join(folder, "job.json"), flags, () => {});
}

const SAMPLED = {
  eval: {
    replies: 8,
    passAt: [1, 8],
    every: 5,
    metric: "pass@8",
    earlyStop: { patience: 1 },
  },
};

test.each([
  [{ temperature: 0 }, SAMPLED, { replies: 1, temperature: 0, passAt: [1] }],
  [{ replies: 2 }, SAMPLED, { replies: 2, passAt: [1] }],
  [{ passAt: [16] }, SAMPLED, { replies: 16, passAt: [16] }],
  [{ replies: 4 }, { eval: { temperature: 0 } }, { temperature: null }],
])("%j wins over the options that it contradicts", (flags, options, wanted) => {
  expect(subject(flags, options).job.eval).toMatchObject(wanted);
});

test("flags change only their own options", () => {
  const { job } = subject(
    { topK: 5, raw: true, templateArgument: ["enable_thinking=false"] },
    { sampling: { topP: 0.9 }, template: { text: "x", arguments: { a: 1 } } },
  );
  expect(job.sampling).toMatchObject({ topK: 5, topP: 0.9 });
  expect(job.template).toEqual({
    text: null,
    path: null,
    raw: true,
    arguments: { a: 1, enable_thinking: false },
  });
});

test("--seed is the sampler's, and leaves the split to the job's own", () => {
  expect(subject({ seed: 7 }, { seed: 3 })).toMatchObject({
    seed: 7,
    job: { seed: 3 },
  });
});

test("a job stands for its starting adapter, unless a model is named", () => {
  const from = resolve("test/fixtures/oracle/llama/adapter");
  expect(subject({}, { lora: { from } }).adapter).toBe(from);
  expect(subject({ model }, { lora: { from } }).adapter).toBeNull();
});

test("a model and a file need no job, and a model alone is not enough", () => {
  const { job } = subjectOf(undefined, { model, data: "rows.csv" }, () => {});
  expect(job.data.eval).toMatchObject({ path: resolve("rows.csv") });
  expect(() => subjectOf(undefined, { model }, () => {})).toThrow(
    "Say what to evaluate",
  );
});

test("--preset is refused where there is no recipe for it", () => {
  const flags = { model, data: "rows.jsonl", preset: "small" };
  expect(() => subjectOf(undefined, flags, () => {})).toThrow("--preset goes");
});
