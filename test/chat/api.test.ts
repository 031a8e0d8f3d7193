/** The official client against an API that has finished jobs in its store. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import OpenAI from "openai";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { startEngine } from "../../lib/engine/start.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { startApi, TOKENS } from "../api/server.ts";
import { testApi } from "../api/setup.ts";
import { descendants } from "../end-to-end/workspace.ts";
import { savedRun } from "../export/saved-run.ts";
import { absoluteErrors } from "../oracle/compare.ts";
import { readReference } from "../oracle/reference.ts";
import { scratch } from "../setup/scratch.ts";

const api = await startApi({
  chat: { models: 1, threads: 1 },
  limits: { chatsPerTeam: 2 },
});
afterAll(api.close);

async function finishedJob(on, options = {}) {
  const job = await on.submit();
  job.succeed();
  savedRun(job.run, "llama", options);
  return job.id;
}

const clientOf = (on, apiKey = TOKENS.red) =>
  new OpenAI({ baseURL: `${on.url}/v1`, apiKey, maxRetries: 0 });
const openai = clientOf(api);
const model = await finishedJob(api);
const messages = [{ role: "user" as const, content: "What is 17 + 26?" }];
const chat = (more = {}, client = openai) =>
  client.chat.completions.create({ model, messages, ...more });
const until = (check) => vi.waitFor(check, { timeout: 120_000, interval: 50 });

async function readAll(stream) {
  for await (const _ of stream);
}

function chatProcesses() {
  return descendants(process.pid).filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("chat/main");
    } catch {
      return false;
    }
  });
}

test("models are listed without starting anything", async () => {
  await api.submit();
  const { data } = await openai.models.list();
  expect(data.map(({ id }) => id)).toEqual([model, `${model}:base`]);
  expect(await openai.models.retrieve(`${model}:base`)).toEqual(data[1]);
  expect((await clientOf(api, TOKENS.blue).models.list()).data).toEqual([]);
  expect(chatProcesses()).toEqual([]);
});

test("replies are those of one unbroken decoding, by the trained or the base model", async () => {
  const { modelFolder: folder, adapter } = readReference("llama");
  const tokenizer = loadTokenizer(folder);
  const promptIds = tokenizer.encodeChat(messages);
  const engine = await startEngine({
    folder,
    precision: "float32",
    longestSequence: 64,
    plan: { threads: 1 },
  });
  onTestFinished(() => engine.close());
  await engine.loadAdapter("step-2", adapter);
  const { stopIds } = tokenizer;
  const request = {
    promptIds,
    seeds: [0],
    temperature: 0,
    maxTokens: 10,
    stopIds,
  };

  const texts = [];
  for (const [name, policy] of [
    [model, "step-2"],
    [`${model}:base`, null],
  ]) {
    const [[expected]] = await engine.sample(policy, [request]);
    const reply = await chat({ model: name, temperature: 0, logprobs: true });
    const [{ message, logprobs }] = reply.choices;
    const found = logprobs.content.map(({ logprob }) => logprob);
    expect(absoluteErrors(found, expected.logprobs).largest).toBeLessThan(1e-4);
    expect(message.content).toBe(tokenizer.decode(expected.ids));
    expect(reply).toMatchObject({
      system_fingerprint: policy ?? "base",
      usage: {
        prompt_tokens: promptIds.length,
        completion_tokens: expected.ids.length,
      },
    });
    texts.push(message.content);
  }
  expect(texts[0]).not.toBe(texts[1]);
});

test("a stream adds up to the whole reply, and both fit the document", async () => {
  const body = {
    model,
    messages,
    n: 3,
    seed: 7,
    logprobs: true,
    max_tokens: 21,
  };
  const whole = await chat(body);
  const chunks = [];
  const streamed = await openai.chat.completions
    .stream({ ...body, stream_options: { include_usage: true } })
    .on("chunk", (chunk) => chunks.push(chunk))
    .finalChatCompletion();
  expect(streamed).toMatchObject({
    choices: whole.choices,
    usage: whole.usage,
  });
  expect(new Set(whole.choices.map((c) => c.message.content)).size).toBe(3);
  expect(chunks.length).toBeGreaterThan(9);

  const document = (await api.get("/v1/openapi.json")).body;
  const ajv = new Ajv({ strict: false }).addSchema(document, "api");
  const fits = (name, value) =>
    ajv.validate(`api#/components/schemas/${name}`, value);
  expect(fits("ChatCompletion", whole)).toBe(true);
  expect(fits("ChatCompletion", chunks[0])).toBe(false);
  expect(chunks.every((chunk) => fits("ChatChunk", chunk))).toBe(true);
  expect(fits("ModelList", (await api.get("/v1/models")).body)).toBe(true);
});

test("a temperature next to 0 is greedy", async () => {
  const choices = async (temperature) =>
    (await chat({ temperature, logprobs: true })).choices;
  expect(await choices(1e-44)).toEqual(await choices(0));
});

test("a stop string ends the reply, and is left out", async () => {
  const body = { seed: 1, max_tokens: 60 };
  const { content } = (await chat(body)).choices[0].message;
  const [stop] = /(?<=.{8})[ -~]{2}/s.exec(content);
  expect((await chat({ ...body, stop })).choices[0]).toMatchObject({
    message: { content: content.slice(0, content.indexOf(stop)) },
    finish_reason: "stop",
  });
});

test.each([
  [{ model: "gpt-4" }, 404, "job-not-found", null],
  [{ model: `${model}:best` }, 409, "wrong-state", "model"],
  [{ messages: [] }, 400, "invalid-request", "messages"],
  [{ temprature: 1 }, 400, "invalid-request", "temprature"],
  [{ presence_penalty: 1 }, 400, "invalid-request", "presence_penalty"],
  [{ tools: [{ type: "function" }] }, 400, "invalid-request", "tools"],
  [{ max_tokens: 512 }, 400, "invalid-request", "max_completion_tokens"],
  [
    { stream: true, messages: [{ role: "user", content: "9".repeat(600) }] },
    400,
    "invalid-request",
    "messages",
  ],
])("refusal %#, in OpenAI's shape", async (more, status, code, param) => {
  await expect(chat(more)).rejects.toMatchObject({ status, code, param });
});

test("a chat needs a token of the job's team, with the write role", async () => {
  for (const [token, status, code] of [
    ["unknown", 401, "unauthorized"],
    [TOKENS.redReader, 403, "read-only"],
    [TOKENS.blue, 404, "job-not-found"],
  ]) {
    const refused = chat({}, clientOf(api, token));
    await expect(refused).rejects.toMatchObject({ status, code });
  }
  const { id } = await api.submit();
  await expect(chat({ model: id })).rejects.toThrow("has not begun");
});

test("past the limits a chat is refused at once, and a client that leaves frees its place", async () => {
  const other = await finishedJob(api, { template: { raw: true } });
  const [pid] = chatProcesses();
  // Frozen, it holds the chats that it is given.
  process.kill(pid, "SIGSTOP");
  const busy = { status: 429, code: "too-many-chats" };
  const leave = new AbortController();
  const held = [1, 2, 3].map(() =>
    openai.chat.completions
      .create({ model, messages, stream: true }, { signal: leave.signal })
      .catch((error) => error),
  );
  expect(await Promise.race(held)).toMatchObject(busy);
  leave.abort();
  process.kill(pid, "SIGCONT");

  const reply = await until(() => chat({ model: other }));
  const { modelFolder } = readReference("llama");
  const raw = loadTokenizer(modelFolder).encode(messages[0].content);
  expect(reply.usage.prompt_tokens).toBe(raw.length);
  expect(chatProcesses()).toHaveLength(1);
  expect(chatProcesses()).not.toContain(pid);
});

test("a process that dies fails its stream, and the next chat gets another", async () => {
  const stream = await chat({ stream: true, n: 8, seed: 0, max_tokens: 470 });
  for (const pid of chatProcesses()) process.kill(pid, "SIGKILL");
  await expect(readAll(stream)).rejects.toMatchObject({ code: "unavailable" });
  expect((await chat()).choices).toHaveLength(1);
});

test("an idle model is unloaded", async () => {
  const before = chatProcesses();
  const own = await testApi({ chat: { threads: 1, idleSeconds: 0.05 } });
  await chat({ model: await finishedJob(own) }, clientOf(own));
  await until(() => expect(chatProcesses()).toEqual(before));
});

test("switched off, or with no runtime, the API says so", async () => {
  vi.stubEnv("COHORT_CACHE_DIR", join(scratch(), "cache"));
  onTestFinished(() => vi.unstubAllEnvs());
  for (const [models, advice] of [
    [0, "--chat-models"],
    [1, "no TensorFlow runtime"],
  ]) {
    const own = await testApi({ chat: { models } });
    const refused = chat({ model: await finishedJob(own) }, clientOf(own));
    await expect(refused).rejects.toMatchObject({
      code: "chat-disabled",
      message: expect.stringContaining(advice),
    });
  }
});

test("a reply that a shutdown cuts off is an error", async () => {
  const stream = await chat({ stream: true, n: 8, seed: 0, max_tokens: 470 });
  const closed = api.app.close();
  // By its last event or, past the time that closing allows, by a cut connection.
  await expect(readAll(stream)).rejects.toThrow();
  await closed;
});
