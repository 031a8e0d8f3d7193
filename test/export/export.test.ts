/** Exports of runs whose weights PEFT saved, read back by our engine and llama.cpp. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { startEngine } from "../../lib/engine/start.ts";
import { exportWeights } from "../../lib/export/export.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { toFloat16, toFloat32 } from "../../lib/model/floats.ts";
import { readPeftAdapter } from "../../lib/model/peft.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { absoluteErrors } from "../oracle/compare.ts";
import { MODELS_FOLDER, readReference } from "../oracle/reference.ts";
import { scratch } from "../setup/scratch.ts";
import { withLlamaServer } from "./llama-server.ts";
import { savedRun } from "./saved-run.ts";

function runOf(model: string, job = {}) {
  const run = join(scratch(), "run");
  savedRun(run, model, job);
  return run;
}

async function exported(run, options, signal = new AbortController().signal) {
  const out = join(scratch(), "out");
  const result = await exportWeights(
    { weights: join(run, "final"), run },
    { out, dtype: "float32", compare: false, ...options },
    { signal, onEvent() {} },
  );
  const read = (name) => fs.readFileSync(join(result.folder, name), "utf8");
  return { ...result, read, names: result.files.map(({ name }) => name) };
}

async function logprobsOf(folder, sequence, { adapter, quantize } = {}) {
  const engine = await startEngine({
    folder,
    quantize,
    precision: "float32",
    longestSequence: 128,
    plan: { threads: 1 },
  });
  try {
    if (adapter) await engine.loadAdapter("policy", adapter);
    const name = adapter ? "policy" : null;
    return (await engine.score(name, [sequence], 1))[0].logprobs;
  } finally {
    await engine.close();
  }
}

test("a 4-bit run merges into the weights that it was trained on", async () => {
  const { modelFolder, adapter, sequences, vocab } = readReference("qwen2");
  const [sequence] = sequences;
  const model = { name: modelFolder, quantize: "nf4" };
  const ours = await logprobsOf(modelFolder, sequence, { adapter, ...model });
  const error = (found) => absoluteErrors(found, ours).largest;
  const inLlama = async (run) => {
    const { folder } = await exported(run, { format: "gguf" });
    return withLlamaServer(["-m", join(folder, "model.gguf")], (server) =>
      server.logprobs(sequence, { vocab }),
    );
  };
  expect(error(await inLlama(runOf("qwen2", { model })))).toBeLessThan(1e-4);
  expect(error(await inLlama(runOf("qwen2")))).toBeGreaterThan(0.01);

  const options = { format: "merged", shardBytes: 100_000 };
  const merged = await exported(runOf("qwen2-nf4"), options);
  const stored = join(MODELS_FOLDER, "qwen2-nf4");
  const { largest } = absoluteErrors(
    await logprobsOf(merged.folder, sequence),
    await logprobsOf(stored, sequence, { adapter }),
  );
  expect(largest).toBeLessThan(1e-4);
  expect(readArchitecture(merged.folder).quantized).toBeUndefined();
  const shards = merged.files.filter(({ name }) => /^model-0/.test(name));
  expect(shards.length).toBeGreaterThan(3);
  for (const { bytes } of shards) expect(bytes).toBeLessThan(102_000);
  expect(merged.read("README.md")).toContain("4-bit");
});

test("llama.cpp scales an rsLoRA adapter by √rank", async () => {
  const { sequences, vocab, temperature, adapted } = readReference("qwen3");
  const run = runOf("qwen3");
  const file = join(run, "final/adapter_config.json");
  const config = JSON.parse(fs.readFileSync(file, "utf8"));
  // 4 / √4 is the 8 / 4 that the reference was made with.
  const scaled = { ...config, use_rslora: true, lora_alpha: 4 };
  fs.writeFileSync(file, JSON.stringify(scaled));
  const lora = await exported(run, { format: "gguf", adapterOnly: true });
  expect(lora.names).toEqual(["README.md", "adapter.gguf"]);
  const out = join(scratch(), "base");
  await exportWeights(
    { weights: join(MODELS_FOLDER, "qwen3"), run: null },
    { format: "gguf", out, dtype: "float32", compare: false },
    { signal: new AbortController().signal, onEvent() {} },
  );
  const found = await withLlamaServer(
    [
      "-m",
      join(out, "model.gguf"),
      "--lora",
      join(lora.folder, "adapter.gguf"),
    ],
    (server) => server.logprobs(sequences[0], { vocab, temperature }),
  );
  expect(absoluteErrors(found, adapted.logprobs[0]).largest).toBeLessThan(1e-4);
});

test("every format carries the job's template and stop ids", async () => {
  const text =
    "{% for m in messages %}{{ tag }}{{ m.content }}{% endfor %} = {% if enable_thinking %}<think>{% endif %}";
  const template = {
    text,
    arguments: { tag: "<|im_start|>Q: ", enable_thinking: false },
  };
  const run = runOf("llama", { template, sampling: { stopIds: [17] } });
  const messages = [{ role: "user", content: "1 + 1" }];
  const prompt = "<|im_start|>Q: 1 + 1 = ";
  const { adapter, modelFolder } = readReference("llama");

  for (const format of ["merged", "peft"]) {
    const { folder, read } = await exported(run, { format });
    expect(loadTokenizer(folder).renderChat(messages)).toBe(prompt);
    expect(loadTokenizer(folder).stopIds).toEqual([276, 17]);
    expect(JSON.parse(read("tokenizer_config.json")).chat_template).toBe(
      read("chat_template.jinja"),
    );
    if (format === "merged") continue;
    const architecture = readArchitecture(modelFolder);
    expect(readPeftAdapter(folder, architecture)).toEqual(adapter);
  }
  const { folder } = await exported(run, { format: "gguf" });
  await withLlamaServer(
    ["-m", join(folder, "model.gguf")],
    async ({ post }) => {
      expect(await post("/apply-template", { messages })).toEqual({ prompt });
      const forced = { prompt, n_predict: 5, logit_bias: [[17, 100]] };
      expect(await post("/completion", forced)).toMatchObject({
        stop_type: "eos",
        tokens_predicted: 1,
      });
    },
  );
});

test("rounding that erases a small update is reported", async () => {
  const run = runOf("llama");
  const options = { format: "merged", dtype: "bfloat16" };
  const large = (await exported(run, options)).rounding;
  expect(large.weights.erased).toBeLessThan(0.1);
  expect(large.weights.errorOverUpdate).toBeLessThan(0.1);

  const file = join(run, "final/adapter_config.json");
  const config = JSON.parse(fs.readFileSync(file, "utf8"));
  fs.writeFileSync(file, JSON.stringify({ ...config, lora_alpha: 1e-4 }));
  const small = await exported(run, {
    ...options,
    format: "gguf",
    compare: true,
  });
  const { weights, logprobs } = small.rounding;
  expect(weights.erased).toBeGreaterThan(0.99);
  expect(weights.errorOverUpdate).toBeCloseTo(1, 1);
  // It is the base model again, so it is as far from the policy as that is.
  expect(logprobs.rounded.mean / logprobs.base.mean).toBeCloseTo(1, 0);
  expect(small.names).toEqual(["README.md", "adapter.gguf", "model.gguf"]);
  expect(small.read("README.md")).toContain("## Rounding to bfloat16");
});

test("an export stands if its log-probs cannot be compared", async () => {
  const template = { text: "{{ raise_exception('no chats') }}" };
  const options = { format: "gguf", dtype: "float16", compare: true };
  const { names, rounding, warnings } = await exported(
    runOf("llama", { template }),
    options,
  );
  expect(names).toEqual(["README.md", "adapter.gguf", "model.gguf"]);
  expect(rounding.logprobs).toBeNull();
  expect(warnings).toContain("Log-probs could not be compared.");
});

test("f16 takes the nearest value, and the even one of two", () => {
  const patterns = Uint16Array.from({ length: 0x7c00 }, (_, bits) => bits);
  const bytes = new Uint8Array(patterns.buffer);
  const values = toFloat32({ dtype: "F16", shape: [], bytes });
  const bitsAt = (share: number, sign = 1) => {
    const next = (i) => values[i + 1] ?? 65536;
    const between = values.map(
      (low, i) => sign * (low + share * (next(i) - low)),
    );
    return new Uint16Array(toFloat16(between).buffer).join();
  };
  expect(bitsAt(0)).toBe(patterns.join());
  expect(bitsAt(0.499, -1)).toBe(patterns.map((bits) => bits | 0x8000).join());
  expect(bitsAt(0.5)).toBe(patterns.map((bits) => bits + (bits & 1)).join());
  expect(bitsAt(0.501)).toBe(patterns.map((bits) => bits + 1).join());
});

test("a card keeps a job's text as text, and its folders to itself", async () => {
  const system = "Be brief.\n```\n<script>";
  const data = { train: { type: "generator", name: "small-sums" }, system };
  const options = {
    endpoint: "https://inner.test/v1",
    table: "/srv/lab/table.csv",
    mark: "/",
  };
  const environment = { path: "game.ts", options };
  const card = (
    await exported(runOf("llama", { data, environment }), { format: "peft" })
  ).read("README.md");
  expect(card).toContain(`\`\`\`\`text\n${system}\n\`\`\`\`\n`);
  expect(card).not.toContain(MODELS_FOLDER);
  const [, job] = /^````yaml\n(.*)\n````$/ms.exec(card);
  expect(parse(job)).toMatchObject({ model: { name: "llama" }, data });
  expect(parse(job).environment.options).toEqual({
    endpoint: "left out",
    table: "table.csv",
    mark: "/",
  });
});

test("an export that is stopped leaves nothing, and none replaces a file", async () => {
  const run = runOf("llama");
  const out = join(scratch(), "out");
  const options = { format: "merged", out };
  await expect(exported(run, options, AbortSignal.abort())).rejects.toThrow();
  expect(fs.existsSync(out)).toBe(false);
  // As after a kill.
  fs.mkdirSync(join(out, ".partial"), { recursive: true });
  const { names } = await exported(run, options);
  expect(fs.readdirSync(out)).toEqual(names);
  await expect(exported(run, options)).rejects.toThrow("is not empty");
});
