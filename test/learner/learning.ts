/** The learner and the worker on one real engine, with the test as their grader. */

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { range } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { RunWriter } from "../../lib/runs/writer.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { runLearner } from "../../services/learner/learner.ts";
import { checkPrompts } from "../../services/learner/prompts.ts";
import { fitSftRows } from "../../services/learner/sft-rows.ts";
import { oneModel, runWorker } from "../../services/rollout-worker/worker.ts";
import { savedIn } from "../runs/saved.ts";
import { row } from "../transport/messages.ts";

const model = "test/fixtures/models/llama";
export const architecture = readArchitecture(model);
export const tokenizer = loadTokenizer(model);
export const real = await startEngine({
  folder: model,
  precision: "bf16",
  longestSequence: 64,
});
const scratch = mkdtempSync(join(tmpdir(), "cohort-learner-"));
afterAll(async () => {
  await real.close();
  rmSync(scratch, { recursive: true });
});

export function jobOf(options = {}) {
  const job = {
    model,
    data: "rows.jsonl",
    steps: 3,
    batch: { prompts: 2, replies: 4 },
    // A random model seldom ends a reply.
    sampling: { maxTokens: 4, ignoreStop: true },
    lora: { rank: 2 },
    optimizer: { learningRate: 0.01, weightDecay: 0.1 },
  };
  return resolveJob({ ...job, ...options }, process.cwd());
}

export const JOB = jobOf();
export const rows = range(5).map((i) => row(`${i} + 1`, i + 1));
/** The same rows, for SFT. */
export const answered = rows.map((one) => ({
  ...one,
  messages: [...one.messages, { role: "assistant", content: "ok" }],
}));

export const poison = ({ logprobs }) => logprobs.map(() => Number.NaN);

const graderOf = (reward) => ({
  grade: async ({ row, replies }) =>
    replies
      .map((reply, index) => reward(index, row, reply))
      .map((score) => ({ reward: score, parts: {}, correct: score >= 1 })),
});

/**
 * `backward(call, inner, stop, own)` stands in for the trainer's, where `own` is the
 * learner's loss. `watch(event, stop)` sees each event as it comes. `trainsOn` gives
 * the learner an engine apart from the worker's.
 */
export async function learn({
  folder = mkdtempSync(join(scratch, "run-")),
  reward = (index, _row, _reply) => index % 2,
  backward = (_call, inner, _stop, _own) => inner(),
  watch = (_event, _stop) => {},
  copies = 1,
  job = JOB,
  train = rows,
  heldOut = [],
  sample = real.sample,
  grader = graderOf(reward),
  trainsOn = real,
  workerOnly = trainsOn === real,
} = {}) {
  const stop = new AbortController();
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
    ...trainsOn,
    async startTraining(...parameters) {
      const trainer = await trainsOn.startTraining(...parameters);
      return {
        ...trainer,
        backward(sequences, temperature, own, options) {
          const inner = (given = own) =>
            trainer.backward(sequences, temperature, given, options);
          return backward(++calls, inner, stop, own);
        },
      };
    },
  };
  const events = [];
  function onEvent(event) {
    events.push(event);
    watch(event, stop);
  }
  const pinned = { modelRevision: null, dataHash: "", plan: real.plan };
  const models = oneModel({ ...real, sample }, tokenizer);
  const working = runWorker({ queues, weights, grader, models }, stop.signal);
  const summary = await runLearner({
    jobId: "job",
    job,
    prompts: {
      train: await checkPrompts(train, job, tokenizer, 512),
      eval: await checkPrompts(heldOut, job, tokenizer, 512),
      sft: await fitSftRows(job, answered, tokenizer, 512, onEvent),
    },
    model: { folder: model, revision: null, architecture },
    engine,
    queues,
    weights,
    leaseMs: null,
    workerOnly,
    run: new RunWriter(claimEpoch(folder), { job, pinned }, architecture),
    signal: stop.signal,
    onEvent,
  }).catch((error) => error);
  stop.abort();
  await working;

  const told = (type) => events.filter((event) => event.type === type);
  const lines = (log) =>
    readFileSync(join(folder, `${log}.jsonl`), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    folder,
    summary,
    lines,
    checkpoint: savedIn(folder, architecture),
    saves: told("checkpoint").map(({ step }) => step),
    steps: told("step").map(({ metrics }) => metrics),
    notices: told("notice").map(({ message }) => message),
    findings: told("finding").map(({ finding }) => finding),
    groups: lines("groups"),
  };
}
