/** The official client chats with jobs that are training, whose weights come by gRPC. */

import { rmSync } from "node:fs";
import OpenAI from "openai";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CohortClient } from "../../index.ts";
import { clusterFolder, until } from "../cluster/services.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { absoluteErrors } from "../oracle/compare.ts";
import { type RedisServer, startRedis } from "../redis.ts";

const { serve, json, write, path, exists } = clusterFolder({});
let redis: RedisServer;
let client: CohortClient;
let openai: OpenAI;

beforeAll(async () => {
  redis = await startRedis();
  const { url } = await serve("all", "--redis-url", redis.url);
  client = new CohortClient({ url });
  openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0 });
});
afterAll(() => redis.stop());

/** The reply's length. It waits while a file `stall` exists. */
const REWARD = `
import { existsSync, writeFileSync } from "node:fs";
export default async function ({ reply }) {
  while (existsSync(new URL("stall", import.meta.url))) {
    writeFileSync(new URL("stalled", import.meta.url), "");
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return reply.length;
}`;
write("plugins/letters.ts", REWARD);

const PROMPT = "1 + 1";

async function chat(model: string) {
  const { system_fingerprint: weights, choices } = await openai.chat.completions
    .stream({
      model,
      messages: [{ role: "user", content: PROMPT }],
      temperature: 0,
      logprobs: true,
    })
    .finalChatCompletion();
  const logprobs = choices[0].logprobs.content.map(({ logprob }) => logprob);
  return { weights, logprobs };
}

test.each([
  ["an adapter", {}],
  ["all weights", { lora: null, optimizer: { learningRate: 0.002 } }],
])("a job that trains %s answers with its newest version", async (_, more) => {
  const { id } = await client.submit({
    ...JOB,
    ...more,
    data: (await client.uploadDataset(path("rows.jsonl"))).path,
    steps: 100_000,
    precision: "float32",
    rollouts: { maxStaleness: 0 },
    checkpoint: { everySeconds: 100_000 },
  });
  const step = async () => (await client.getJob(id)).step;
  await until(async () => expect(await step()).toBeGreaterThan(0));
  const moving = await chat(id);
  const earlier = Number(/^step-(\d+)$/.exec(moving.weights)?.[1] ?? 0);
  await until(async () => expect(await step()).toBeGreaterThan(earlier + 1));

  // The reward hangs, so the job stays at one version, which it has not saved.
  rmSync(path("plugins/stalled"), { force: true });
  write("plugins/stall", "");
  await until(() => expect(exists("plugins/stalled")).toBe(true));
  const live = await chat(id);
  expect(live.weights).toBe(`step-${await step()}`);
  expect(exists(`store/jobs/${id}/run/checkpoints`)).toBe(false);
  const base = await chat(`${id}:base`);
  expect(Math.abs(live.logprobs[0] - base.logprobs[0])).toBeGreaterThan(0.01);

  await client.pause(id);
  await until(async () => expect((await client.getJob(id)).learner).toBeNull());
  rmSync(path("plugins/stall"));
  expect(await chat(id)).toEqual(live);
  const { replies } = await json(
    ...["generate", "--model", `store/jobs/${id}/run`, "--prompt", PROMPT],
    ...["--temperature", "0", "--max-tokens", "6"],
  );
  const { largest } = absoluteErrors(live.logprobs, replies[0].logprobs);
  expect(largest).toBeLessThan(1e-4);
});
