import { afterAll, describe, expect, it } from "vitest";
import { groupAdvantages } from "../../lib/algorithms/advantages.ts";
import { range, sum } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { accumulateGradient } from "../../services/learner/gradient.ts";
import { groupFor, rollout } from "../transport/messages.ts";

const folder = "test/fixtures/models/llama";
const [engine, cramped] = await Promise.all(
  [{}, { microBatchTokens: 12 }].map((plan) =>
    startEngine({ folder, precision: "float32", longestSequence: 32, plan }),
  ),
);
afterAll(() => Promise.all([engine.close(), cramped.close()]));

const adapter = initialAdapter(
  readArchitecture(folder),
  { rank: 2, alpha: 4 },
  0,
);
const rewards = [
  [1, 0, 0, 1],
  [1, 1, 1, 1],
  [1, null, 0, 1],
];
const groups = rewards.map((scores, g) => {
  const group = groupFor(rollout(`${g}`), scores);
  group.promptIds = [5, 6, 7 + g];
  for (const [r, reply] of group.replies.entries()) {
    reply.ids = range(1 + ((2 * r + g) % 5)).map((t) => 30 + 7 * r + t);
    reply.mask = reply.ids.map(() => 1);
    reply.logprobs = reply.ids.map(() => -1);
  }
  return group;
});
const advantages = rewards.map(groupAdvantages);

async function gradientOf(on, backward) {
  const trainer = await on.startTraining(adapter);
  await backward(trainer);
  const layers = await trainer.gradient();
  await trainer.close();
  return layers.flatMap((layer) => [...layer]);
}

function relativeError(actual, expected) {
  const errors = actual.map((value, i) => value - expected[i]);
  return Math.hypot(...errors) / Math.hypot(...expected);
}

describe.each(["dapo", "grpo"])("a %s step's gradient", (type) => {
  const job = {
    loss: { type, epsilon: 0.2, beta: 0 },
    sampling: { temperature: 0.7 },
    rollouts: { maxStaleness: 0 },
  };
  const ours = (on) =>
    gradientOf(on, (trainer) =>
      accumulateGradient({ engine: on, trainer }, job, groups, advantages),
    );

  it("leaves out replies without advantage, and equals that of all replies", async () => {
    const replies = groups.flatMap(({ promptIds, replies }, g) =>
      replies.map(({ ids, mask }, r) => ({
        ids: [...promptIds, ...ids],
        mask: [0, 0, 0, ...mask],
        tokens: ids.length,
        advantage: advantages[g].advantages[r],
      })),
    );
    const total = sum(replies.map(({ tokens }) => tokens));
    const trained = async () => (await engine.usage()).tokens.trained;
    const start = await trained();
    const plain = await gradientOf(engine, (trainer) =>
      trainer.backward(replies, 0.7, (_, index) => {
        const { tokens, advantage } = replies[index];
        const denominator = type === "dapo" ? total : tokens * replies.length;
        return Array(tokens).fill(-advantage / denominator);
      }),
    );
    const middle = await trained();
    expect(relativeError(await ours(engine), plain)).toBeLessThan(1e-5);
    expect((await trained()) - middle).toBeLessThan(middle - start);
  });

  it("is the same in one micro-batch and in many", async () => {
    const error = relativeError(await ours(cramped), await ours(engine));
    expect(error).toBeLessThan(1e-5);
  });
});

it("reports the mean and the largest gap to the sampler's log-probs", async () => {
  const group = groupFor(rollout("a"), [1, 0]);
  const requests = [rollout("a").request];
  const [samples] = await engine.sample(null, requests);
  for (const [index, reply] of group.replies.entries()) {
    Object.assign(reply, samples[index], { mask: [1, 1, 1, 1] });
  }
  group.replies[1].logprobs[2] -= 1.5;
  const job = {
    loss: { type: "dapo", epsilon: 0.2, beta: 0.1 },
    sampling: { temperature: 1 },
    rollouts: { maxStaleness: 1 },
    correction: { max: 2 },
  };
  const trainer = await engine.startTraining(adapter);
  const metrics = await accumulateGradient(
    { engine, trainer },
    job,
    [group],
    [groupAdvantages([1, 0])],
  );
  expect(metrics).toMatchObject({
    logprobGapMax: expect.closeTo(1.5, 4),
    logprobGapMean: expect.closeTo(1.5 / 8, 4),
    cappedShare: 1 / 8,
    // A new adapter changes nothing, so the policy is still its reference.
    kl: expect.closeTo(0, 8),
  });
});
