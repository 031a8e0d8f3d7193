/** The learner and the worker on a real engine, with faults put in their way. */

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { range } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { readPeftAdapter } from "../../lib/model/peft.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import {
  newestCheckpoint,
  readCheckpoint,
} from "../../lib/runs/checkpoints.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { RunWriter } from "../../lib/runs/writer.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { runLearner } from "../../services/learner/learner.ts";
import { checkPrompts } from "../../services/learner/prompts.ts";
import { oneModel, runWorker } from "../../services/rollout-worker/worker.ts";
import { row } from "../transport/messages.ts";

const model = "test/fixtures/models/llama";
const architecture = readArchitecture(model);
const tokenizer = loadTokenizer(model);
const real = await startEngine({
  folder: model,
  precision: "bf16",
  longestSequence: 64,
});
const scratch = mkdtempSync(join(tmpdir(), "cohort-learner-"));
afterAll(async () => {
  await real.close();
  rmSync(scratch, { recursive: true });
});

const JOB = resolveJob(
  {
    model,
    data: "rows.jsonl",
    steps: 3,
    batch: { prompts: 2, replies: 4 },
    sampling: { maxTokens: 4 },
    lora: { rank: 2 },
    optimizer: { learningRate: 0.01, weightDecay: 0.1 },
  },
  process.cwd(),
);
const rows = range(5).map((i) => row(`${i} + 1`, i + 1));

/** `backward(call, inner, stop)` stands in for the trainer's own. */
async function learn({
  folder = mkdtempSync(join(scratch, "run-")),
  reward = (index) => index % 2,
  backward = (_call, inner, _stop) => inner(),
  copies = 1,
  job = JOB,
  sample = real.sample,
} = {}) {
  const stop = new AbortController();
  const grader = {
    grade: async ({ replies }) =>
      replies.map((_, i) => ({ reward: reward(i), parts: {}, correct: false })),
  };
  const weights = new MemoryWeights();
  const { queues } = memoryCoordination();
  const open = queues.open.bind(queues);
  queues.open = async (line) => {
    const channel = await open(line);
    const take = channel.take.bind(channel);
    channel.take = (signal) =>
      take(signal).then((outcomes) => range(copies).flatMap(() => outcomes));
    return channel;
  };
  let calls = 0;
  const engine = {
    ...real,
    sample,
    async startTraining(...parameters) {
      const trainer = await real.startTraining(...parameters);
      return {
        ...trainer,
        backward: (sequences, temperature, own) =>
          backward(
            ++calls,
            (given = own) => trainer.backward(sequences, temperature, given),
            stop,
          ),
      };
    },
  };
  const events = [];
  const pinned = { modelRevision: null, dataHash: "", plan: real.plan };
  const models = oneModel(engine, tokenizer);
  const working = runWorker({ queues, weights, grader, models }, stop.signal);
  const summary = await runLearner({
    jobId: "job",
    job,
    prompts: {
      train: checkPrompts(rows, job, tokenizer, 512),
      eval: checkPrompts([], job, tokenizer, 512),
    },
    model: { folder: model, revision: null, architecture },
    engine,
    queues,
    weights,
    leaseMs: null,
    run: new RunWriter(claimEpoch(folder), { job, pinned }, architecture),
    signal: stop.signal,
    onEvent: (event) => events.push(event),
  }).catch((error) => error);
  stop.abort();
  await working;
  const checkpoint = readCheckpoint(
    newestCheckpoint(folder, null),
    architecture,
  );
  const steps = events.flatMap((e) => (e.type === "step" ? e.metrics : []));
  const notices = events.flatMap((e) => (e.type === "notice" ? e.message : []));
  const groups = readFileSync(join(folder, "groups.jsonl"), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { folder, summary, checkpoint, steps, notices, groups };
}

it("trains on stale groups within the limit, and resumes with the same prompts", async () => {
  const rollouts = { ...JOB.rollouts, maxStaleness: 2 };
  const job = { ...JOB, steps: 6, rollouts };
  const whole = await learn({ job });
  const lags = whole.groups.map(({ step, version }) => step - 1 - version);
  expect(lags.slice(0, 6)).toEqual([0, 0, 1, 1, 2, 2]);
  expect(Math.max(...lags)).toBe(2);
  expect(whole.steps[2]).toMatchObject({ stalenessMax: 2, reissued: 0 });
  expect(whole.steps[2].logprobGapMax).toBeGreaterThan(0.01);

  const { folder } = await learn({
    job,
    backward: (call, inner) =>
      call === 3 ? Promise.reject(new Error("Halt.")) : inner(),
  });
  const { groups } = await learn({ job, folder });
  const prompts = (lines) => lines.map(({ step, place }) => [step, place]);
  expect(prompts(groups)).toEqual(prompts(whole.groups));
  expect(groups.map(({ epoch }) => epoch).join("")).toBe("111122222222");
});

it("sets aside a prompt that cannot be sampled, and fills its step", async () => {
  const bad = tokenizer.encodeChat(rows[3].messages).join();
  const { summary, groups, steps } = await learn({
    job: { ...JOB, steps: 5 },
    sample: (adapter, requests) =>
      requests.some(({ promptIds }) => promptIds.join() === bad)
        ? Promise.reject(new Error("Boom."))
        : real.sample(adapter, requests),
  });
  expect(groups.map(({ position }) => position)).toEqual(range(groups.length));
  const setAside = groups.filter((line) => line.setAside === "Boom.");
  expect(groups.filter(({ place }) => place === rows[3].place)).toEqual(
    setAside,
  );
  expect(groups.length - setAside.length).toBe(10);
  expect(setAside.length).toBeGreaterThan(1);
  expect(summary.setAsidePrompts).toBe(setAside.length);
  expect(steps).toHaveLength(5);
  expect(setAside.map(({ issues }) => issues).slice(0, 2)).toEqual([4, 0]);
});

it("stops at once, blaming no prompt, when its only worker can sample nothing", async () => {
  let calls = 0;
  const { summary, groups } = await learn({
    sample: (...call) =>
      ++calls > 1
        ? Promise.reject(new Error("No room."))
        : real.sample(...call),
  });
  expect(summary.message).toBe("No room.");
  expect(groups.map(({ setAside }) => setAside)).toEqual([null, null]);
});

it("counts each prompt once when every message comes twice", async () => {
  const [once, twice] = [await learn(), await learn({ copies: 2 })];
  const samples = ({ folder }) =>
    readFileSync(join(folder, "samples.jsonl"), "utf8");
  expect(samples(twice)).toBe(samples(once));
  expect(twice.checkpoint.state.position).toBe(6);
  expect(twice.checkpoint.optimizer.updates).toBe(3);
});

it("takes AdamW's step with a zero gradient when every group is flat", async () => {
  const { summary, checkpoint, steps, notices } = await learn({
    reward: () => 0.1,
    backward: () => Promise.reject(new Error("There is nothing to pass back.")),
  });
  expect(steps[2]).toMatchObject({ flatShare: 1, loss: 0, gradNorm: 0 });
  expect(checkpoint.optimizer.updates).toBe(3);
  // Only the weight decay acts.
  const [start] = initialAdapter(architecture, JOB.lora, JOB.seed).layers;
  const [end] = readPeftAdapter(summary.adapter, architecture).layers;
  expect(end[0] / start[0]).toBeCloseTo((1 - 0.01 * 0.1) ** 3, 6);
  expect(notices.join()).toContain("Every group is flat");
});

it("counts an update that is not finite, says so, and goes on", async () => {
  const poison = ({ logprobs }) => logprobs.map(() => Number.NaN);
  const { summary, checkpoint, steps, notices } = await learn({
    backward: (call, inner) => inner(call === 2 ? poison : undefined),
  });
  expect(steps.map(({ applied }) => applied)).toEqual([true, false, true]);
  expect(summary.nonFiniteUpdates).toBe(1);
  expect(notices.join()).toContain("Step 2: the gradient was not finite");
  expect(checkpoint.optimizer.updates).toBe(2);
  expect(checkpoint.adapter.layers[0].every(Number.isFinite)).toBe(true);
});

it.each([
  [
    "is aborted in",
    (stop) => new Promise(() => stop.abort(new Error("Halt."))),
  ],
  ["fails in", () => Promise.reject(new Error("Halt."))],
])("saves step 1 when it %s step 2's backward pass", async (_, halt) => {
  const { folder, summary, checkpoint } = await learn({
    backward: (call, inner, stop) =>
      inner().then(() => call === 2 && halt(stop)),
  });
  expect(summary).toEqual(new Error("Halt."));
  expect(checkpoint.state.step).toBe(1);
  const [resumed, whole] = [await learn({ folder }), await learn()];
  expect(resumed.checkpoint.adapter).toEqual(whole.checkpoint.adapter);
});
