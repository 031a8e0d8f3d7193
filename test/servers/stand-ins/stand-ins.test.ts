/** A client is tested only as well as the stand-ins keep their traps. */

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { FLOAT32_TOLERANCE, relativeError } from "../../oracle/compare.ts";
import {
  FAMILIES,
  ORACLE_FOLDER,
  readReference,
} from "../../oracle/reference.ts";
import { until } from "./scheduler.ts";
import { startSglang } from "./sglang.ts";
import { startVllm } from "./vllm.ts";

const { modelFolder: model, promptIds, base } = readReference("llama");
const adapter = join(ORACLE_FOLDER, "llama", "adapter");
const LONG = [...promptIds, ...promptIds, ...promptIds].slice(0, 20);

const scratch = mkdtempSync(join(tmpdir(), "cohort-stand-ins-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/** A copy of the folder's config and weights, with each file's bytes edited. */
function edited(folder, files, edit) {
  const copy = mkdtempSync(join(scratch, "copy-"));
  for (const file of files) {
    const bytes = readFileSync(join(folder, file), "latin1");
    writeFileSync(join(copy, file), edit(bytes), "latin1");
  }
  return copy;
}
const ADAPTER_FILES = ["adapter_config.json", "adapter_model.safetensors"];
const copyOfAdapter = () => edited(adapter, ADAPTER_FILES, (bytes) => bytes);
const copyOfModel = () =>
  edited(model, ["model.safetensors"], (bytes) => bytes);

async function start(begin, flags = {}) {
  const server = await begin({ model, servedModelName: "base", ...flags });
  onTestFinished(() => server.kill());
  const call = (path, body = {}) =>
    fetch(server.origin + path, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const usual = {
    prompt: promptIds,
    max_tokens: 4,
    logprobs: 0,
    ignore_eos: true,
  };
  const ask = (fields = {}) =>
    call("/v1/completions", { ...usual, return_token_ids: true, ...fields });
  const prefix = begin === startVllm ? "/v1" : "";
  return {
    server,
    call,
    ask,
    sample: async (fields) => (await (await ask(fields)).json()).choices,
    load: (lora_name, lora_path) =>
      call(`${prefix}/load_lora_adapter`, { lora_name, lora_path }),
    unload: (lora_name) => call(`${prefix}/unload_lora_adapter`, { lora_name }),
    lastWeights: () =>
      server.samples.at(-1).weights.map(({ folder }) => folder),
  };
}

const LORA = { enableLora: true, runtimeLora: true };

test.each(FAMILIES)(
  "%s samples as transformers and PEFT do",
  async (family) => {
    const {
      modelFolder,
      promptIds: prompt,
      base,
      adapted,
    } = readReference(family);
    const { sample, load } = await start(startVllm, {
      ...LORA,
      model: modelFolder,
    });
    await load("adapted", join(ORACLE_FOLDER, family, "adapter"));
    for (const [model, { greedy }] of Object.entries({ base, adapted })) {
      const max_tokens = greedy.ids.length;
      const [choice] = await sample({
        model,
        prompt,
        max_tokens,
        temperature: 0,
      });
      expect(choice.token_ids).toEqual(greedy.ids);
      const error = relativeError(
        choice.logprobs.token_logprobs,
        greedy.logprobs,
      );
      expect(error).toBeLessThan(FLOAT32_TOLERANCE);
    }
  },
);

test("a log-prob's meaning depends on the server and its flags", async () => {
  const first = async (begin, flags) => {
    const { sample } = await start(begin, flags);
    const [{ logprobs }] = await sample({ temperature: 0.5, top_k: 1 });
    return logprobs.token_logprobs[0];
  };
  const [raw] = base.greedy.logprobs;
  expect(await first(startVllm)).toBeCloseTo(raw, 4);
  expect(await first(startVllm, { logprobsMode: "processed_logprobs" })).toBe(
    0,
  );
  expect(await first(startSglang, { originalLogprobs: true })).toBeCloseTo(
    raw,
    4,
  );
  const tempered = await first(startSglang);
  expect(tempered).toBeGreaterThan(raw + 0.01);
  expect(tempered).toBeLessThan(0);
});

describe.each([
  ["vLLM", startVllm, "a", "0.10.1"],
  ["SGLang", startSglang, "base:a", "0.5.16"],
])("%s", (_, begin, selector, oldRelease) => {
  test("streams the ids that it sampled, and aborts with HTTP 200", async () => {
    const { server, ask } = await start(begin);
    for (const finish of ["length", "abort"]) {
      const response = await ask({ stream: true, max_tokens: 7 });
      const events = (await response.text()).trim().split("\n\n");
      expect([response.status, events.pop()]).toEqual([200, "data: [DONE]"]);
      const choices = events.map(
        (event) => JSON.parse(event.slice(6)).choices[0],
      );
      expect(choices.flatMap(({ token_ids }) => token_ids)).toEqual(
        server.samples.at(-1).ids,
      );
      expect(choices.at(-1).finish_reason).toBe(finish);
      server.faults.push("abort");
    }
  });

  test("needs flags for adapters, and forgets them at a restart", async () => {
    const { server, load, ask, lastWeights } = await start(begin);
    expect((await load("a", adapter)).ok).toBe(false);
    await server.restart({ ...LORA, maxLoraRank: 1 });
    expect(await (await load("a", adapter)).text()).toMatch(/max.lora.rank/);
    await server.restart({ maxLoraRank: 16 });
    await load("a", adapter);
    expect((await load("a", adapter)).status).toBe(400);
    await ask({ model: selector });
    expect(lastWeights()).toEqual([adapter]);
    await server.restart();
    expect((await ask({ model: selector })).ok).toBe(false);
  });

  test("loads an adapter with a wrong prefix, to no effect", async () => {
    const { load, sample } = await start(begin, LORA);
    const wrong = edited(adapter, ADAPTER_FILES, (bytes) =>
      bytes.replaceAll("model.model.layers", "model.other.layers"),
    );
    expect((await load("a", wrong)).ok).toBe(true);
    const [choice] = await sample({ model: selector, temperature: 0 });
    expect(choice.token_ids).toEqual(base.greedy.ids.slice(0, 4));
  });

  test("passes return_token_ids over in an old release", async () => {
    const { sample } = await start(begin, { version: oldRelease });
    expect((await sample())[0].token_ids).toBeNull();
  });
});

describe("vLLM", () => {
  test("takes omitted options from the model, and shares streams between near seeds", async () => {
    const { sample } = await start(startVllm, {
      generationConfig: { top_k: 1 },
    });
    expect((await sample())[0].token_ids).toEqual(base.greedy.ids.slice(0, 4));
    const [first, second] = await sample({ top_k: 0, n: 2, seed: 5 });
    expect(first.token_ids).not.toEqual(second.token_ids);
    const [next] = await sample({ top_k: 0, seed: 6 });
    expect(next.token_ids).toEqual(second.token_ids);
  });

  test("gives a reused name the old adapter's cached blocks", async () => {
    const { load, unload, ask, lastWeights } = await start(startVllm, LORA);
    const newer = copyOfAdapter();
    await load("a", adapter);
    await ask({ model: "a", prompt: LONG });
    await unload("a");
    await load("a", newer);
    await ask({ model: "a", prompt: LONG });
    expect(lastWeights()).toEqual([adapter, newer]);
  });

  test("dies if an evicted adapter's folder has gone", async () => {
    const { server, load, ask } = await start(startVllm, LORA);
    const folder = copyOfAdapter();
    await load("a", folder);
    await load("b", adapter);
    rmSync(folder, { recursive: true });
    expect((await ask({ model: "a" })).status).toBe(500);
    expect((await fetch(`${server.origin}/health`)).status).toBe(503);
  });

  test("mixes weights unless a reload is paused for", async () => {
    const { server, call, ask, lastWeights } = await start(startVllm, {
      devMode: true,
    });
    const reload = (weights_path) =>
      call("/collective_rpc", {
        method: "reload_weights",
        kwargs: { weights_path },
      });
    const [second, third] = [copyOfModel(), copyOfModel()];
    await ask({ prompt: LONG });
    await reload(second);
    await ask({ prompt: LONG });
    expect(lastWeights()).toEqual([model, second]);

    await call("/reset_prefix_cache");
    const frozen = ask();
    await server.hold();
    await call("/pause?mode=keep");
    await reload(third);
    server.release();
    await call("/resume");
    await frozen;
    expect(lastWeights()).toEqual([second, third]);

    await call("/pause?mode=wait");
    const queued = ask({ prompt: LONG });
    await until(() => server.requests.at(-1).route.endsWith("completions"));
    await reload(second);
    await call("/resume");
    await queued;
    expect(lastWeights()).toEqual([second]);
  });
});

describe("SGLang", () => {
  test("samples the base model for a bare name, and echoes the name", async () => {
    const { load, ask, lastWeights } = await start(startSglang, LORA);
    await load("a", adapter);
    expect((await (await ask({ model: "a" })).json()).model).toBe("a");
    expect(lastWeights()).toEqual([model]);
  });

  test("refuses top_k 0 with a flat error, and gives choices one seed", async () => {
    const { ask, sample } = await start(startSglang, { deterministic: true });
    expect(await (await ask({ top_k: 0 })).json()).toMatchObject({
      object: "error",
      code: 400,
    });
    const [first, second] = await sample({ n: 2, seed: 1 });
    expect(first.token_ids).toEqual(second.token_ids);
  });
});
