/** The check before step 1, and what a job does with log-probs of another meaning. */

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { InputError, OutageError } from "../../lib/errors.ts";
import { writeModelFiles } from "../../lib/model/model-folder.ts";
import { writeTrialModel } from "../../lib/pools/trial.ts";
import { learn, newEngine } from "./learning.ts";
import { MODEL, register, scratch, startServer } from "./servers.ts";

const engine = await newEngine();
afterAll(() => engine.close());
const twin = scratch();
await writeTrialModel(MODEL, twin);
const otherTokens = scratch();
writeModelFiles(otherTokens, MODEL, "float32");
const tokens = JSON.parse(readFileSync(join(MODEL, "tokenizer.json"), "utf8"));
const { vocab } = tokens.model;
[vocab.a, vocab.b] = [vocab.b, vocab.a];
writeFileSync(join(otherTokens, "tokenizer.json"), JSON.stringify(tokens));

const STALE = { rollouts: { maxStaleness: 1 } };
const sampling = (own) => ({
  sampling: { maxTokens: 4, ignoreStop: true, ...own },
});
const WARM = sampling({ temperature: 0.7 });
const PROCESSED = { logprobsMode: "processed_logprobs" };

test.each([
  [
    "vllm",
    { tokenizer: otherTokens },
    {},
    /does not have the tokenizer.*--tokenizer/,
  ],
  [
    "vllm",
    { model: twin },
    {},
    /does not serve .* nats a token .*vllm serve MODEL/,
  ],
  ["sglang", { model: twin }, {}, /does not serve .*--model-path/],
  [
    "vllm",
    { maxModelLen: 64 },
    sampling({ maxTokens: 60 }),
    /takes 64 tokens.*--max-model-len.*model.context: 64/,
  ],
  [
    "vllm",
    { version: "0.10.1" },
    {},
    /does not give token ids.*0\.10\.2 or later/,
  ],
  [
    "sglang",
    { version: "0.5.16" },
    {},
    /does not give token ids.*0\.5\.17 or later/,
  ],
  ["vllm", { logprobsMode: "raw_logits" }, {}, /gives logits.*--logprobs-mode/],
  [
    "vllm",
    {},
    { ...WARM, ...STALE },
    /before the temperature.*processed_logprobs.*maxStaleness: 0/,
  ],
  [
    "vllm",
    PROCESSED,
    { ...sampling({ topK: 5 }), correction: { when: "always" } },
    /after the filters.*raw_logprobs.*correction.when: never/,
  ],
  [
    "sglang",
    { originalLogprobs: true },
    { ...WARM, loss: { oldLogprobs: "sampler" } },
    /SGLANG_RETURN_ORIGINAL_LOGPROB.*loss.oldLogprobs: learner/,
  ],
  [
    "sglang",
    {},
    { ...sampling({ repetitionPenalty: 1.2 }), ...STALE },
    /after the repetition penalty/,
  ],
  [
    "vllm",
    { runtimeLora: false },
    {},
    /cannot load a test adapter.*VLLM_ALLOW_RUNTIME_LORA_UPDATING=1/,
  ],
  [
    "vllm",
    { enableLora: false },
    {},
    /cannot load a test adapter.*--enable-lora/,
  ],
  ["vllm", { maxLoraRank: 1 }, {}, /rank 2 is greater.*--max-lora-rank/],
  [
    "sglang",
    { loraTargetModules: ["q_proj"] },
    {},
    /incompatible.*--lora-target-modules all/,
  ],
  [
    "vllm",
    { mount: (path) => `${path}-elsewhere` },
    {},
    /No adapter found for \[folder\]\/cohort-.*serverFolder/,
  ],
  [
    "vllm",
    { wrongPrefix: true },
    {},
    /loads a test adapter, but does not apply it/,
  ],
  [
    "vllm",
    { devMode: false },
    { lora: null },
    /cannot load test weights.*VLLM_SERVER_DEV_MODE=1/,
  ],
  [
    "vllm",
    { version: "0.26.0" },
    { lora: null },
    /cannot load test weights.*later than vLLM 0\.26\.0/,
  ],
  [
    "vllm",
    { apiKey: "another" },
    {},
    /Unauthorized\. Check its URL, type and key/,
  ],
  [
    "vllm",
    { apiKey: "another" },
    { lora: null },
    /Check its URL, type and key/,
  ],
  [
    "vllm",
    { model: twin },
    { model: { name: MODEL, quantize: "nf4" } },
    /the base that model.quantize makes/,
  ],
])(
  "%s with fault %# fails the job before step 1",
  async (type, flags, options, message) => {
    const standIns = [await startServer(type, flags)];
    const pool = register(type, standIns);
    const job = learn(engine, pool, options);
    const error = await job.ended;
    expect(error.message).toMatch(message);
    expect(error.message).toContain('server 1 of pool "gpus"');
    expect(error).toBeInstanceOf(InputError);
    expect(job.groups).toEqual([]);
    expect(standIns[0].adapters).toEqual([]);
    expect(readdirSync(pool.folder, { recursive: true })).toEqual([
      "claims-v1",
    ]);
  },
);

test("one bad server fails the job, and none at all is an outage", async () => {
  const standIns = [
    await startServer("vllm"),
    await startServer("vllm", { model: twin }),
  ];
  const pool = register("vllm", standIns);
  expect((await learn(engine, pool).ended).message).toMatch(
    /server 2 .* does not serve/,
  );
  for (const server of standIns) await server.kill();
  expect(await learn(engine, pool).ended).toBeInstanceOf(OutageError);
});

test.each([
  ["vllm", PROCESSED, { temperature: 0.7 }],
  ["vllm", {}, { topK: 5, topP: 0.9, minP: 0.01, repetitionPenalty: 1.2 }],
  ["sglang", {}, { temperature: 0.7, topK: 5 }],
])(
  "%s with %j gives the learner's log-probs under %j",
  async (type, flags, own) => {
    const pool = register(type, [await startServer(type, flags)]);
    const job = learn(engine, pool, {
      ...sampling(own),
      correction: { when: "always" },
    });
    expect(await job.ended).toMatchObject({ steps: 2 });
    for (const step of job.steps())
      expect(step.logprobGapMax).toBeLessThan(1e-4);
    expect(job.notices()).not.toMatch("log-probs");
  },
);

test("log-probs from before the temperature stay out of the loss, and still show the gap", async () => {
  async function train(flags) {
    const job = learn(
      engine,
      register("vllm", [await startServer("vllm", flags)]),
      WARM,
    );
    expect(await job.ended).toMatchObject({ steps: 2 });
    return job;
  }
  const [raw, processed] = [await train({}), await train(PROCESSED)];
  expect(raw.notices()).toMatch("are from before the temperature");
  for (const step of raw.steps()) expect(step.logprobGapMax).toBeLessThan(1e-4);
  const norms = (job) => job.steps().map(({ gradNorm }) => gradNorm);
  expect(norms(raw)).toEqual(norms(processed));
});

test("log-probs from after the filters give no false gap", async () => {
  const pool = register("vllm", [await startServer("vllm", PROCESSED)]);
  const job = learn(engine, pool, sampling({ topK: 5 }));
  expect(await job.ended).toMatchObject({ steps: 2 });
  expect(job.notices()).toMatch("cannot be measured");
  expect(job.steps().map((step) => step.logprobGapMean)).toEqual([null, null]);
});
