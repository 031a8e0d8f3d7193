/** A learner on a real engine, and a worker with none, joined by a pool. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { Environments } from "../../lib/environments/environments.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { writePeftAdapter } from "../../lib/model/peft.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { RunWriter } from "../../lib/runs/writer.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { sequencesOf } from "../../lib/transport/messages.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { runLearner } from "../../services/learner/learner.ts";
import { checkPrompts } from "../../services/learner/prompts.ts";
import { runWorker } from "../../services/rollout-worker/worker.ts";
import { readCheckpoint, readLora } from "../servers/stand-ins/model.ts";
import { row } from "../transport/messages.ts";
import {
  architecture,
  distance,
  logprobsUnder,
  MODEL,
  scratch,
  tokenizer,
} from "./servers.ts";

export const newEngine = () =>
  startEngine({
    folder: MODEL,
    precision: "float32",
    longestSequence: 128,
    plan: { threads: 1 },
  });

const base = readCheckpoint(MODEL);
const rows = range(5).map((i) => row(`${i} + 1`, i + 1));
const JOB = {
  model: MODEL,
  precision: "float32",
  data: "rows.jsonl",
  steps: 2,
  batch: { prompts: 2, replies: 3 },
  sampling: { maxTokens: 4, ignoreStop: true },
  lora: { rank: 2 },
  optimizer: { learningRate: 0.01 },
};
const grader = {
  grade: async ({ replies }) =>
    replies.map((_, index) => ({
      reward: index % 2,
      parts: {},
      correct: true,
    })),
};

/** What it gives fills as the job runs. `ended` is its summary or its error. */
export function learn(
  shared,
  { servers },
  options = {},
  { heldOut = [], onEvent = (_) => {} } = {},
) {
  const rollouts = { pool: "gpus", ...options.rollouts };
  const job = resolveJob({ ...JOB, ...options, rollouts }, process.cwd());
  const engine = lend(shared);
  const folder = scratch();
  const stop = new AbortController();
  const [events, groups, versions] = [[], [], new Map()];

  const weights = new MemoryWeights();
  const publish = weights.publish.bind(weights);
  weights.publish = (policy, values) => {
    versions.set(policy.version, readVersion(values));
    return publish(policy, values);
  };
  const { queues } = memoryCoordination();
  const open = queues.open.bind(queues);
  queues.open = async (line) => {
    const channel = await open(line);
    const take = channel.take.bind(channel);
    channel.take = async (signal) => {
      const outcomes = await take(signal);
      groups.push(...outcomes.filter(({ type }) => type === "group"));
      return outcomes;
    };
    return channel;
  };

  async function run() {
    const environments = new Environments();
    const working = runWorker(
      { queues, weights, grader, servers, environments, models: null },
      stop.signal,
    );
    const pinned = { modelRevision: null, dataHash: "", plan: engine.plan };
    const result = await runLearner({
      ...{
        job,
        engine,
        queues,
        weights,
        servers,
        jobId: "local",
        leaseMs: null,
      },
      prompts: {
        train: await checkPrompts(rows, job, tokenizer, 512),
        eval: await checkPrompts(heldOut, job, tokenizer, 512),
        sft: null,
      },
      model: { folder: MODEL, revision: null, architecture },
      run: new RunWriter(claimEpoch(folder), { job, pinned }),
      signal: stop.signal,
      onEvent(event) {
        events.push(event);
        onEvent(event);
      },
    }).catch((error) => error);
    stop.abort();
    await Promise.all([working, environments.close()]);
    return result;
  }

  const told = (type) => events.filter((event) => event.type === type);
  return {
    ended: run(),
    stop: () => stop.abort(),
    groups,
    steps: () => told("step").map(({ metrics }) => metrics),
    notices: () =>
      told("notice")
        .map(({ message }) => message)
        .join("\n"),
    lines: (log) =>
      readFileSync(join(folder, `${log}.jsonl`), "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    /** Every version under which the group's log-probs are right. */
    versionsOf: (group, temperature = 1) =>
      [...versions]
        .filter(([, [checkpoint, lora]]) =>
          group.replies.every((reply) => {
            const expected = sequencesOf(group, reply).flatMap((sequence) =>
              logprobsUnder(checkpoint, lora, sequence, temperature),
            );
            return distance(reply.logprobs, expected) < 1e-4;
          }),
        )
        .map(([version]) => version),
  };
}

/** A job that frees the base model loses it, but the next job does not. */
function lend(engine) {
  const own = { ...engine };
  own.unloadAdapter = async (name) => {
    if (name !== null) return engine.unloadAdapter(name);
    own.score = () => Promise.reject(new Error("The base model was freed."));
  };
  return own;
}

/** From what the learner published, and not from the pool's folder. */
function readVersion(values) {
  if (values === null) return [base, null];
  if (values.folder) return [readCheckpoint(values.folder), null];
  const folder = scratch();
  writePeftAdapter(folder, values, architecture, { name: "", revision: null });
  return [base, readLora(folder)];
}
