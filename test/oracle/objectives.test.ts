/** Every loss, advantage and correction, on the tiny llama, against TRL or autograd. */

import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import {
  rewardParts,
  withLengthPenalty,
} from "../../lib/algorithms/length-penalty.ts";
import { sum } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { adapterLayout } from "../../lib/model/adapter.ts";
import { projectionName } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { toFloat32 } from "../../lib/model/floats.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { accumulateGradient } from "../../services/learner/gradient.ts";
import { Journal } from "../../services/learner/journal.ts";
import { crossEntropy } from "../../services/learner/sft.ts";
import { lossMetrics } from "../../services/learner/step-metrics.ts";
import {
  scoreReplies,
  trainingReplies,
} from "../../services/learner/training-replies.ts";
import { takeUpdates } from "../../services/learner/updates.ts";
import { jobWith } from "../algorithms/job.ts";
import { FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import {
  ORACLE_FOLDER,
  readReference,
  readValues,
  replySequence,
} from "./reference.ts";

const { adapter, modelFolder } = readReference("llama");
const oracle = readValues("objectives.json");
const gradients = openSafetensors(
  join(ORACLE_FOLDER, "objectives.safetensors"),
);
// A few replies to a micro-batch, so that no case fits in one.
const engine = await startEngine({
  folder: modelFolder,
  precision: "float32",
  longestSequence: 24,
  plan: { microBatchTokens: 24 },
});
afterAll(() => {
  gradients.close();
  return engine.close();
});

/** The oracle's reference is the base model, and not the adapter that it starts from. */
async function startTraining() {
  const trainer = await engine.startTraining(adapter);
  const score = (which, ...rest) =>
    which === "policy"
      ? trainer.score(which, ...rest)
      : engine.score(null, ...rest);
  return { ...trainer, score };
}

function jobOf(options) {
  const { temperature, maxTokens, weights } = oracle;
  const rewards = Object.entries(weights).map(([name, weight]) => ({
    type: "number",
    name,
    weight,
  }));
  return jobWith({ ...options, rewards, sampling: { temperature, maxTokens } });
}

/** As an episode without history: a sequence for each action. */
function inSegments(promptIds, ids, actions) {
  const sequences = actions.map((length, turn) => {
    const start = sum(actions.slice(0, turn));
    const before = [...promptIds, ...ids.slice(0, start)];
    return replySequence(before, ids.slice(start, start + length));
  });
  return {
    ids: sequences.flatMap((one) => one.ids),
    mask: sequences.flatMap((one) => one.mask),
    segments: sequences.map((one) => one.ids.length),
  };
}

function repliesOf(job, split) {
  const groups = oracle.groups.map(({ promptIds, replies }) => ({
    promptIds,
    replies: replies.map(({ ids, actions, reward, parts, ...reply }) =>
      withLengthPenalty(job, {
        ids,
        mask: ids.map(() => 1),
        ...(split && inSegments(promptIds, ids, actions)),
        ...(job.loss.type === "action_mean" && { actions }),
        logprobs: reply.sampler,
        finished: reply.finished,
        grade: { reward, parts },
      }),
    ),
  }));
  const grades = groups.map(({ replies }) => replies.map(({ grade }) => grade));
  const advantages = batchAdvantages(job.advantages, rewardParts(job), grades);
  return trainingReplies(job, groups, advantages);
}

async function gradientError(trainer, name) {
  const { matrices } = adapterLayout(readArchitecture(modelFolder), adapter);
  const layers = await trainer.gradient();
  await trainer.close();
  const named = layers.flatMap((values, layer) =>
    matrices.map(({ projection, factor, offset, size }) => ({
      name: `${projectionName(layer, projection)}.lora_${factor}`,
      values: [...values.subarray(offset, offset + size)],
    })),
  );
  const sample = named
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(({ values }) => values)
    .filter((_, index) => index % oracle.stride === 0);
  return relativeError(sample, toFloat32(gradients.read(name)));
}

describe.each([
  ["one sequence", false],
  ["several sequences", true],
])("with a reply as %s", (_, split) => {
  test.each(oracle.cases)("$name", async (expected) => {
    const job = jobOf(expected.job);
    const replies = repliesOf(job, split).flat();
    const trainer = await startTraining();
    const given = oracle.groups.flatMap((group) => group.replies);
    if (!expected.onPolicy) {
      for (const [index, reply] of replies.entries()) {
        reply.oldLogprobs ??= given[index].old;
      }
    }
    if (job.loss.beta > 0) {
      const scored = await scoreReplies(trainer, job, "reference", replies);
      for (const [reply, { logprobs }] of scored) {
        reply.referenceLogprobs = logprobs;
      }
    }
    const gradient = await accumulateGradient(trainer, job, replies);

    const advantages = replies.map(({ advantage }) => advantage);
    const { loss, microBatches } = lossMetrics([gradient]);
    expect(microBatches).toBeGreaterThan(1);
    expect(relativeError(advantages, expected.advantages)).toBeLessThan(1e-6);
    expect(Math.abs(loss / expected.loss - 1)).toBeLessThan(FLOAT32_TOLERANCE);
    const error = await gradientError(trainer, expected.name);
    expect(error).toBeLessThan(FLOAT32_TOLERANCE);
  });
});

test("four passes over a batch follow TRL's loop, update by update", async () => {
  const job = jobOf(oracle.passes.job);
  const trainer = await startTraining();
  const parts = { job, signal: new AbortController().signal, onEvent() {} };
  const journal = new Journal({ ...parts, rows: 3 });
  const learner = { ...parts, trainer, journal };
  const updates = await takeUpdates(learner, repliesOf(job, false));
  await trainer.close();

  const { perUpdate } = lossMetrics(updates);
  for (const [name, values] of Object.entries(oracle.passes.updates)) {
    const ours = perUpdate.map((update) => update[name]);
    expect(relativeError(ours, values), name).toBeLessThan(FLOAT32_TOLERANCE);
  }
});

test("SFT has the loss and the gradient of transformers", async () => {
  const sequences = oracle.groups.flatMap(({ promptIds, replies }) =>
    replies.map(({ ids }) => replySequence(promptIds, ids)),
  );
  const trainer = await engine.startTraining(adapter);
  const { loss } = await crossEntropy(trainer, sequences);
  expect(loss / oracle.supervised.loss).toBeCloseTo(1, 5);
  expect(await gradientError(trainer, "SFT")).toBeLessThan(FLOAT32_TOLERANCE);
});
