import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { loadJob, resolveJob } from "../../lib/job/load.ts";
import { listOptions } from "../../lib/job/options.ts";
import { folderWith } from "./scratch.ts";

const SHORT = "model: org/name\ndata:\n  train: rows.jsonl\n";

function refusal(text: string | Uint8Array, ...overrides: string[]) {
  const folder = folderWith({ "job.yaml": text });
  try {
    loadJob(join(folder, "job.yaml"), overrides);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message.replaceAll(`${folder}/`, "");
  }
  throw new Error("The job was accepted.");
}

test("an unknown option is named with its file, line and nearest option", () => {
  expect(refusal(`${SHORT}batch:\n  prompts: 2\n  replys: 4`)).toBe(
    "job.yaml, line 6: batch.replys is not an option. The nearest one is batch.replies.",
  );
  expect(refusal(SHORT, "setps=3")).toBe(
    "--set setps: setps is not an option. The nearest one is steps.",
  );
});

test.each([
  ["learning_rate: 1", "optimizer.learningRate"],
  ["optimizer: {lr: 1}", "optimizer.learningRate"],
  ["num_generations: 4", "batch.replies"],
  ["max_completion_length: 9", "sampling.maxTokens"],
  ["sampling: {max_tokens: 9}", "sampling.maxTokens"],
  ["temperature: 1", "sampling.temperature"],
  ["beta: 1", "loss.beta"],
  ["lora_alpha: 1", "lora.alpha"],
  ["optimiser: adamw", "optimizer"],
  ["reward: number", "rewards"],
  ["extend: quickstart", "extends"],
  ["rewards: [{type: number, wieght: 1}]", "rewards.weight"],
])("%s points to %s", (line, option) => {
  expect(refusal(SHORT + line)).toContain(`The nearest one is ${option}.`);
});

test.each([
  ["steps: 2.5", "line 4: steps must be a whole number, not 2.5."],
  ['steps: "20"', 'not "20". Remove the quotes.'],
  ["steps:\u00a02\nseed: 1", 'line 4: expected "option: value", with a plain'],
  ["steps: 0", "line 4: steps must be at least 1, not 0."],
  ["steps: .inf", "line 4: steps must be a number, not Infinity."],
  ["batch: {replies: 1}", "line 4: batch.replies must be at least 2, not 1."],
  ["batch.prompts: 2", "nest each part of batch.prompts"],
  ["eval: null", "line 4: eval must be a mapping of options, not null."],
  [
    "loss: ppo",
    'line 4: loss.type must be dapo, grpo, bnpo, dr_grpo, gspo, luspo, action_mean, cispo, sapo or vespo, not "ppo".',
  ],
  ["precision: fp16", 'precision must be bf16 or float32, not "fp16".'],
  ["rewards: []", "line 4: rewards must list at least 1."],
  [
    "rewards:\n- number\n- maths",
    "line 6: rewards.1.type must be number, math,",
  ],
  ["rewards: [a/r.ts, b/r.ts]", 'rewards.1 is a second reward named "r"'],
  ["extends: nope", "line 4: extends must name a recipe (quickstart"],
  ["batch:\n\tprompts: 2", "line 5: YAML does not allow tabs"],
  ["steps: 1\nsteps: 2", "line 5: this option is given twice"],
  ["---\nsteps: 1", "line 4: a second YAML document"],
  ["  system: Reply: briefly", "line 4: check the indentation, and put quotes"],
  ["  system: End with #### 5", 'line 4: YAML takes the "####"'],
  ['  system: "Use \\boxed{}"', "line 4: within double quotes, a backslash"],
  ['  system: "Use \\frac{}{}"', "line 4: within double quotes, a backslash"],
  ['  eval: "C:\\data\\a.csv"', "line 4: within double quotes, a backslash"],
  ["lora: {targets: q_proj}", 'must be all-linear or a list, not "q_proj".'],
  ["lora: {targets: [q_proj, k]}", "lora.targets.1 must be q_proj, k_proj,"],
  ["  fields: {gold: 3}", "data.fields.gold must be text or false, not 3."],
  [
    "  maxPromptTokens: {percentil: 9}",
    "one is data.maxPromptTokens.percentile.",
  ],
  ["template: {path: a\\b.jinja}", "no such file. Write / between folders"],
  ["rewards: [number.]", "line 4: rewards.0.type must be number, math,"],
  [`  system: "Close with \\right)"`, "line 4: within double quotes"],
  ["steps: !!python/name:os 1", "line 4: Unresolved tag"],
  ["__proto__: {steps: 1}", "line 4: __proto__ is not an option"],
  ['"\\e[2J": 1', "line 4: \\u001b[2J is not an option"],
])("%j is refused", (line, message) => {
  expect(refusal(SHORT + line)).toContain(message);
});

test.each([
  ["steps", "--set steps: write an option and its value"],
  ["steps=many", '--set steps: steps must be a number, not "many".'],
  ["model.revision=1234", "must be text, not 1234. Put quotes around it."],
  ["data.system=End with #### 5", "start of a comment"],
  ["rewards.weight=2", "rewards is a list, so pick an item"],
  ["rewards.3.weight=2", "no list with an item 3"],
  ["steps=[1", "--set steps: Flow sequence"],
])("--set %s is refused", (override, message) => {
  expect(refusal(`${SHORT}rewards: number`, override)).toContain(message);
});

test("a fault is blamed on the layer that made it, not on the last one", () => {
  const text = "extends: quickstart\nbatch: {prompts: 0}";
  expect(refusal(text, "batch.replies=2")).toMatch(/^job.yaml, line 2: /);
  expect(refusal("data: a.jsonl", "steps=2")).toBe(
    "job.yaml: model is missing.",
  );
});

test("what is not a job file says so", () => {
  expect(refusal("# nothing")).toContain("the file is empty");
  expect(refusal("- a")).toContain("found a list");
  expect(refusal(Buffer.from(`${SHORT}# café`, "latin1"))).toContain(
    "line 4: this is not UTF-8",
  );
  expect(() => loadJob("quikstart", [])).toThrow("recipes are: quickstart");
  expect(() => loadJob(folderWith({}), [])).toThrow("it is a folder");
});

test("size, nesting and aliases are limited", () => {
  expect(refusal(`${SHORT}#${"x".repeat(2 ** 18)}`)).toContain("256 KiB");
  for (const depth of [17, 50_000]) {
    const nested = "[".repeat(depth) + "]".repeat(depth);
    expect(refusal(`a: ${nested}`)).toContain("limit of 16 levels");
  }
  expect(refusal("a: &a [*a]")).toContain("limit of 16 levels");
  const laughs = [..."bcdefghi"].map(
    (name, i) => `${name}: &${name} [${`*${"abcdefgh"[i]},`.repeat(9)}]`,
  );
  expect(refusal(`a: &a [1]\n${laughs.join("\n")}`)).toContain("limit of 100");
});

test("any value for any option gives a job or an InputError", () => {
  const option = fc.constantFrom(...listOptions().map(({ path }) => path));
  const property = fc.property(option, fc.jsonValue(), (path, value) => {
    let job: unknown;
    try {
      job = loadJob("quickstart", [`${path}=${JSON.stringify(value)}`]);
    } catch (error) {
      return void expect(error).toBeInstanceOf(InputError);
    }
    expect(resolveJob(job, "/")).toEqual(job);
  });
  fc.assert(property, { seed: 0, numRuns: 300 });
});
