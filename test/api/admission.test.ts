import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadData } from "../../lib/data/dataset.ts";
import { InputError } from "../../lib/errors.ts";
import { admitJob, placeJob } from "../../lib/job/admission.ts";
import { loadJob } from "../../lib/job/load.ts";
import { listOptions } from "../../lib/job/options.ts";
import { recipeNames } from "../../lib/job/recipes.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { DatasetStore } from "../../lib/store/datasets.ts";
import { makeRegistry, QUICK } from "./server.ts";

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "cohort-admit-")));
afterAll(() => fs.rmSync(root, { recursive: true }));
const registry = makeRegistry(root);
const bare = { ...registry, pluginsFolder: null, filesFolder: null };
const datasets = new DatasetStore(registry.dataFolder);
const upload = async (team, text) =>
  (await datasets.add({ team, name: "problems.jsonl" }, [Buffer.from(text)]))
    .stored;

const admit = (options, more = {}) =>
  admitJob({ ...QUICK, ...options }, "red", { ...registry, ...more });

function refusal(options, more) {
  try {
    admit(options, more);
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
    const paths = error.problems.map(({ path }) => path.join("."));
    return { paths, message: error.message };
  }
  throw new Error("The job was admitted.");
}

const TAUGHT = "stop-or-continue";

test("the tree search needs its teachers' servers, and nothing else", () => {
  expect(() => admitJob({ extends: TAUGHT }, "red", bare)).toThrow(
    /^(environment\.options\.teachers\.\d\.server .*COHORT_SERVERS_FILE.*\n?){3}$/,
  );
});

test.each(recipeNames().filter((name) => name !== TAUGHT))(
  "the recipe %s needs nothing registered",
  (name) => {
    expect(admitJob({ extends: name }, "red", bare)).toEqual(loadJob(name));
  },
);

test("an admitted job keeps registered names, and a placed one has paths", () => {
  const job = admit({ data: "sums.jsonl", rewards: "./letters.ts" });
  expect(job.data.train).toEqual({ type: "file", path: "sums.jsonl" });
  expect(job.rewards).toMatchObject([
    { path: "./letters.ts", name: "letters" },
  ]);
  expect(admitJob(job, "red", registry)).toEqual(job);
  const learner = { ...registry, pluginsFolder: null, models: [] };
  const train = { type: "file", path: join(root, "files/sums.jsonl") };
  expect(placeJob(job, "red", learner)).toEqual({
    ...job,
    data: { ...job.data, train },
  });
  expect(() => placeJob(job, "red", bare)).toThrow(InputError);
});

test("a message about an upload's row names the user's file", async () => {
  const { id } = await upload("red", '{"prompt":"a","gold":1}\n{oops\n');
  const job = placeJob(admit({ data: `upload:${id}` }), "red", bare);
  await expect(loadData(job)).rejects.toThrow(/^problems\.jsonl, line 2: /);
});

test("another team's upload is refused as a missing one is", async () => {
  const theirs = await upload("blue", "{}");
  const path = `upload:${theirs.id}`;
  const present = refusal({ data: { eval: path } });
  expect(present.paths).toEqual(["data.eval.path"]);
  // Not by the operator's folder either, when the run store lies inside it.
  const data = datasets.file(theirs).slice(root.length + 1);
  expect(refusal({ data }, { filesFolder: root }).paths).toEqual([
    "data.train.path",
  ]);
  expect(
    admit({ data: "files/sums.jsonl" }, { filesFolder: root }),
  ).toBeDefined();
  datasets.remove(theirs);
  expect(refusal({ data: { eval: path } })).toEqual(present);
});

describe("a file outside the registered folders", () => {
  const outside = join(root, "outside.ts");
  fs.symlinkSync(outside, join(root, "files/link.ts"));
  fs.symlinkSync(outside, join(root, "plugins/link.ts"));

  test.each([
    outside,
    "../outside.ts",
    "link.ts",
    "~/outside.ts",
    `file://${outside}`,
    "upload:../../../outside.ts",
    "a\0.ts",
    ".",
  ])("is refused as %j in the same words, whether or not it exists", (path) => {
    vi.stubEnv("HOME", root);
    onTestFinished(() => vi.unstubAllEnvs());
    const options = { data: path, rewards: ["number", { path, name: "mine" }] };
    fs.writeFileSync(outside, "");
    const present = refusal(options);
    fs.rmSync(outside);
    expect(present.paths).toEqual(["data.train.path", "rewards.1.path"]);
    expect(refusal(options)).toEqual(present);
  });
});

describe("models", () => {
  const folder = resolve("test/fixtures/models/llama");

  test.each([
    [null, "any/model"],
    [null, "gpt2"],
    [["*"], "any/model"],
    [["Qwen/*"], "qwen/Qwen3-0.6B"],
    [["a/b", "c/d"], "c/d"],
    [[`${folder}/`], folder],
  ])("the list %j admits %s", (models, model) => {
    expect(admit({ model }, { models }).model.name).toBe(model);
  });

  test.each([
    [null, folder],
    [null, "test/fixtures/models/llama"],
    [null, "./test"],
    [null, "~"],
    [null, "../x"],
    [null, "https://models.invalid/a"],
    [null, "a".repeat(201)],
    [["*"], folder],
    [["Qwen/*"], "Qwen2/x"],
    [["Qwen/*"], "Qwen/../x"],
    [["a/b"], "a/bc"],
    [[folder], `${folder}/../qwen2`],
    [[folder], "any/model"],
    [[], "any/model"],
  ])("the list %j refuses %s", (models, model) => {
    expect(refusal({ model }, { models }).paths).toEqual(["model.name"]);
  });

  test("a revision cannot be a path", () => {
    const model = { name: "a/b", revision: "../../x" };
    expect(refusal({ model }).paths).toEqual(["model.revision"]);
  });

  test("a Hub id is never a folder under the working directory", async () => {
    const before = process.cwd();
    process.chdir("test/fixtures");
    vi.stubEnv("HF_HUB_OFFLINE", "1");
    vi.stubEnv("HF_HUB_CACHE", join(root, "hub"));
    onTestFinished(() => {
      process.chdir(before);
      vi.unstubAllEnvs();
    });
    const { model } = placeJob(admit({ model: "models/llama" }), "red", bare);
    expect(model.name).toBe("models/llama");
    await expect(locateModel(model.name)).rejects.toThrow(/HF_HUB_OFFLINE/);
  });
});

test.each([
  [
    "batch.prompts",
    (n) => ({ batch: { prompts: 1024 + n }, rollouts: { maxStaleness: 3 } }),
  ],
  [
    "sampling.maxTokens",
    (n) => ({ batch: { replies: 16 }, sampling: { maxTokens: 32_768 + n } }),
  ],
  [
    "batch",
    (n) => ({
      batch: { prompts: 512 + n, replies: 16 },
      sampling: { maxTokens: 4096 },
    }),
  ],
  [
    "rewards.0.timeoutSeconds",
    (n) => ({ rewards: { type: "math", timeoutSeconds: 30 + n } }),
  ],
  ["sft.steps", (n) => ({ sft: { data: "sums.jsonl", steps: 1_000_000 + n } })],
  [
    "environment.maxTokens",
    (n) => ({
      batch: { replies: 16 },
      environment: { type: "calculator", maxTokens: 32_768 + n },
    }),
  ],
  ["steps", (n) => ({ steps: 1_000_000 + n })],
  ["rollouts.maxTries", (n) => ({ rollouts: { maxTries: 10 + n } })],
  ["checkpoint.keep", (n) => ({ checkpoint: { keep: 100 + n } })],
  ["engine.cacheTokens", (n) => ({ engine: { cacheTokens: 1_048_576 + n } })],
  [
    "engine.microBatchTokens",
    (n) => ({ engine: { microBatchTokens: 131_072 + n } }),
  ],
  [
    "rewards.0.timeoutSeconds",
    (n) => ({ rewards: { path: "letters.ts", timeoutSeconds: 3600 + n } }),
  ],
  [
    "rewards.0.name",
    (n) => ({ rewards: { type: "number", name: "n".repeat(100 + n) } }),
  ],
])("%s is admitted at its limit, and refused past it", (path, options) => {
  expect(() => admit(options(0))).not.toThrow();
  expect(refusal(options(1))).toEqual({
    paths: [path],
    message: expect.stringMatching(/over a cluster's limit of \d/),
  });
});

// Text is how a job could name a path, a URL or a variable.
test("admission has ruled on every option that takes free text", () => {
  const takesText = (schema) =>
    ([schema.type].flat().includes("string") &&
      !schema.enum &&
      !("const" in schema)) ||
    [
      schema.anyOf,
      schema.oneOf,
      schema.items,
      schema.prefixItems,
      schema.additionalProperties,
    ]
      .flat()
      .some((inner) => inner && takesText(inner));
  const found = listOptions().filter(({ schema }) => takesText(schema));
  const checked = `model.name model.revision lora.from template.path environment.path rollouts.pool
    SOURCE.path SOURCE.name SOURCE.fallback SOURCE.revision
    rewards.path rewards.server.name rewards.server.url rewards.server.keyVariable
    loggers.wandb.server.name loggers.wandb.server.url loggers.wandb.server.keyVariable`;
  const onlyText = `name data.system eval.metric eval.showcase.prompts sampling.stop template.text
    data.fields.prompt data.fields.gold data.fields.reply
    SOURCE.fields.prompt SOURCE.fields.gold SOURCE.fields.reply SOURCE.config SOURCE.split
    rewards.name rewards.function rewards.pattern rewards.flags rewards.tags
    rewards.model rewards.rubric rewards.schemaColumn rewards.testsColumn
    loggers.wandb.project loggers.wandb.entity loggers.wandb.name loggers.wandb.group loggers.wandb.tags
    rewardChecks.name rewardChecks.prompt rewardChecks.reply rewardChecks.gold rewardChecks.equals
    rewardChecks.above rewardChecks.atLeast rewardChecks.below rewardChecks.atMost`;
  const source = /^(data\.train|data\.eval|sft\.data)(\.sources)?/;
  expect(
    new Set(found.map(({ path }) => path.replace(source, "SOURCE"))),
  ).toEqual(new Set(`${checked} ${onlyText}`.split(/\s+/)));
});

test("an adapter to start from must be among the operator's files", () => {
  const from = join(root, "files/start");
  fs.mkdirSync(from);
  fs.writeFileSync(join(from, "adapter_config.json"), "{}");
  const job = admit({ lora: { from: "start" } });
  expect(placeJob(job, "red", registry).lora.from).toBe(from);
  for (const name of [from, "../files/missing", "."]) {
    expect(refusal({ lora: { from: name } }).paths).toEqual(["lora.from"]);
  }
});

test("a template is never read from a path", () => {
  const template = { path: join(root, "files/sums.jsonl") };
  expect(refusal({ template }).paths).toEqual(["template.path"]);
});
