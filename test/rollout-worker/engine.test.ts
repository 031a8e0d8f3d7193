/** Workers with the real engine, which get weights and grades over gRPC. */

import { readFileSync } from "node:fs";
import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { trainingOrders } from "../../services/learner/orders.ts";
import { Engines } from "../../services/rollout-worker/engines.ts";
import { network, serve } from "../grpc/network.ts";
import { byLength } from "../transport/grader-contract.ts";
import { rollout, row } from "../transport/messages.ts";
import {
  eventually,
  LINE,
  model,
  version,
} from "../transport/weights-contract.ts";
import { openChannel, randomAdapter, startWorker } from "./harness.ts";

const base = model("qwen3");
const { folder } = base;
const tokenizer = loadTokenizer(folder);
/** The learner's engine, which no worker touches. */
const own = await startEngine({
  folder,
  precision: "float32",
  longestSequence: 32,
  plan: { threads: 1 },
});
afterAll(() => own.close());

async function cluster() {
  const net = network();
  const published = new MemoryWeights();
  const grader = { grade: byLength };
  const { address } = await serve({ weights: published, grader });
  await net.join("grader", address);
  async function begin(line) {
    await published.begin(line, base);
    await published.publish(version(0, line), null);
    await net.join("learner", address, line);
    return openChannel(net.queues, line);
  }
  function addWorker(options = {}) {
    const models = new Engines({ threads: 1, ...options });
    onTestFinished(() => models.close());
    const open = vi.spyOn(models, "open");
    const events = [];
    startWorker({
      queues: net.queues,
      weights: net.weights(),
      grader: net.grader(),
      models,
      onEvent: (event) => events.push(event),
    });
    const engines = () => [
      ...new Set(open.mock.settledResults.map(({ value }) => value.engine)),
    ];
    return { events, engines };
  }
  return { published, begin, addWorker, ...(await begin(LINE)) };
}

async function freshSamples(adapter, request) {
  await own.loadAdapter("fresh", adapter);
  const [samples] = await own.sample("fresh", [request]);
  await own.unloadAdapter("fresh");
  return samples;
}

/** An adapter taught to answer the prompt with the text, and then to stop. */
async function taught(promptIds, text) {
  const reply = [...tokenizer.encode(text), tokenizer.stopIds[0]];
  const ids = [...promptIds, ...reply];
  const mask = ids.map((_, i) => Number(i >= promptIds.length));
  const shape = { rank: 8, alpha: 16 };
  const trainer = await own.startTraining(
    initialAdapter(readArchitecture(folder), shape, 0),
  );
  const settings = { learningRate: 0.01, betas: [0.9, 0.99], epsilon: 1e-8 };
  for (const _ of range(60)) {
    await trainer.backward([{ ids, mask }], 1, () => reply.map(() => -1));
    await trainer.update({ ...settings, weightDecay: 0, maxGradNorm: 1 });
  }
  return trainer.adapter().finally(() => trainer.close());
}

it('says "plum", with the new version, once an adapter forces it', async () => {
  const { published, addWorker, ask } = await cluster();
  addWorker();
  const greedy = { temperature: 0, maxTokens: 8, stopIds: tokenizer.stopIds };
  const [before] = await ask(rollout("a", version(0), greedy));
  expect(before.policy).toEqual(version(0));
  expect(before.replies[0].text).not.toContain("plum");

  await published.publish(version(1), await taught(before.promptIds, "plum"));
  const [after] = await ask(rollout("b", version(1), greedy));
  const plum = { text: "plum", finished: true, grade: { reward: 4 } };
  expect(after).toMatchObject({ policy: version(1), replies: [plum, plum] });
});

it("gives a warm prompt a fresh load's log-probs, in flat memory, for jobs on one base", async () => {
  const { published, addWorker, ask, begin } = await cluster();
  const { engines } = addWorker();
  const other = { job: "other", epoch: 1 };
  const jobs = [
    { line: LINE, ask },
    { line: other, ...(await begin(other)) },
  ];
  const seen = new Set();
  const tensors = [];
  for (const number of [1, 2, 3, 4]) {
    for (const { line, ask } of jobs) {
      const adapter = randomAdapter(folder, 10 * line.epoch + number);
      await published.publish(version(number, line), adapter);
      const asked = rollout("a", version(number, line));
      const [{ replies }] = await ask(asked);
      expect(replies).toMatchObject(await freshSamples(adapter, asked.request));
      seen.add(String(replies[0].logprobs));
    }
    tensors.push((await engines()[0].usage()).tensors);
  }
  expect(seen.size).toBe(8);
  expect(engines()).toHaveLength(1);
  expect(new Set(tensors).size).toBe(1);
});

it("gives each reply its own stream, the same with one worker and with three", async () => {
  const job = jobSchema.parse({
    model: folder,
    data: "problems.jsonl",
    batch: { prompts: 6, replies: 6 },
    sampling: { maxTokens: 6 },
    precision: "float32",
  });
  const prompts = { rows: [row("One?")], encode: () => [5, 6, 7], stopIds: [] };
  const rollouts = range(6)
    .map(trainingOrders(job, { ...prompts, maxTokens: 6 }))
    .map((order) => ({
      ...rollout(order.id, version(0)),
      request: order.request,
    }));
  const { addWorker, ask } = await cluster();
  const sample = async () =>
    (await ask(...rollouts)).flatMap(({ replies }) =>
      replies.map((r) => r.ids),
    );

  addWorker();
  const alone = await sample();
  expect(new Set(alone.map(String)).size).toBe(36);
  const added = [addWorker(), addWorker()];
  do expect(await sample()).toEqual(alone);
  while (!added.every(({ events }) => events.length > 0));
});

it("closes the engine that makes way for another model", async () => {
  const models = new Engines({ threads: 1, capacity: 1 });
  onTestFinished(() => models.close());
  const { engine } = await models.open(folder, "float32");
  await models.open(model("llama").folder, "float32");
  await expect(engine.usage()).rejects.toThrow("closed");
});

it("replaces an engine that died while idle, and blames no prompt", async () => {
  const children = () =>
    readFileSync(`/proc/self/task/${process.pid}/children`, "utf8")
      .split(" ")
      .filter(Boolean);
  const { published, addWorker, ask } = await cluster();
  const before = children();
  const { engines } = addWorker();
  await published.publish(version(1), randomAdapter(folder, 1));
  const [first] = await ask(rollout("a", version(1)));

  const started = children().filter((pid) => !before.includes(pid));
  expect(started).toHaveLength(1);
  process.kill(Number(started[0]), "SIGKILL");
  await eventually(() => expect(children()).not.toContain(started[0]));
  const [second] = await ask(rollout("a", version(1)));
  expect(second.replies).toEqual(first.replies);
  expect(engines()).toHaveLength(2);
});
