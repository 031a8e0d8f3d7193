import { afterAll, describe, expect, it } from "vitest";
import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import { range, sum } from "../../lib/arrays.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { accumulateGradient } from "../../services/learner/gradient.ts";
import { lossMetrics } from "../../services/learner/step-metrics.ts";
import {
  scoreReplies,
  trainingReplies,
} from "../../services/learner/training-replies.ts";
import { jobWith } from "../algorithms/job.ts";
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
const advantagesOf = (of) =>
  batchAdvantages(
    jobWith().advantages,
    [],
    of.map(({ replies }) => replies.map(({ grade }) => grade)),
  );
const advantages = advantagesOf(groups);
const repliesOf = (job, of, given = advantagesOf(of)) =>
  trainingReplies(job, of, given).flat();

/** A group whose replies have so many tokens each. */
function groupOf(lengths, scores = lengths.map((_, index) => index % 2)) {
  const group = groupFor(rollout("a"), scores);
  for (const [r, reply] of group.replies.entries()) {
    reply.ids = range(lengths[r]).map((t) => 30 + 7 * r + t);
    reply.mask = reply.ids.map(() => 1);
    reply.logprobs = reply.ids.map(() => -1);
  }
  return group;
}

async function stepOf(on, job, replies) {
  let update = null;
  const gradient = await gradientOf(on, async (trainer) => {
    update = await accumulateGradient(trainer, job, replies);
  });
  return { ...lossMetrics([update]), ...update, gradient };
}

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
  const job = jobWith({ loss: type, sampling: { temperature: 0.7 } });
  const ours = async (on) =>
    (await stepOf(on, job, repliesOf(job, groups))).gradient;

  it("leaves out replies without advantage, and equals that of all replies", async () => {
    const replies = groups.flatMap(({ promptIds, replies }, g) =>
      replies.map(({ ids, mask }, r) => ({
        ids: [...promptIds, ...ids],
        mask: [0, 0, 0, ...mask],
        tokens: ids.length,
        advantage: advantages[g][r],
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
  const job = jobWith({ loss: { beta: 0.1 }, rollouts: { maxStaleness: 1 } });
  const replies = repliesOf(job, [group]);
  const trainer = await engine.startTraining(adapter);
  for (const [reply, { logprobs }] of await scoreReplies(
    trainer,
    job,
    "reference",
    replies,
  )) {
    reply.referenceLogprobs = logprobs;
  }
  await trainer.close();
  const metrics = await stepOf(engine, job, replies);
  // e^1.5 is over the cap of 2.
  const slopes = metrics.shares[1].gradient.logprobs;
  expect(slopes[2] / slopes[0]).toBeCloseTo(2, 4);
  expect(metrics).toMatchObject({
    logprobGapMax: expect.closeTo(1.5, 4),
    logprobGapMean: expect.closeTo(1.5 / 8, 4),
    cappedShare: 1 / 8,
    // A new adapter changes nothing, so the policy is still its reference.
    kl: expect.closeTo(0, 8),
  });
});

it.each(["dapo", "bnpo"])(
  "%s gives 3 tokens at 4.0 and 13 at 0.8 a mean of 1.4, however split",
  async (loss) => {
    const job = jobWith({ loss });
    const replies = repliesOf(job, [groupOf([3, 13])], [[-4, -0.8]]);
    const [one, two] = [
      await stepOf(engine, job, replies),
      await stepOf(cramped, job, replies),
    ];
    expect([one.microBatches, two.microBatches]).toEqual([1, 2]);
    expect(one.loss).toBeCloseTo(1.4, 12);
    expect(two.loss).toBeCloseTo(1.4, 12);
    expect(relativeError(two.gradient, one.gradient)).toBeLessThan(1e-5);
  },
);

it("leaves a masked reply's tokens out of the denominator", async () => {
  const job = jobWith({ loss: { maskCutOff: true } });
  const group = groupOf([10, 10, 60]);
  group.replies[2].finished = false;
  const step = await stepOf(engine, job, repliesOf(job, [group], [[1, -2, 1]]));
  expect(step.tokens).toBe(20);
  expect(step.shares.map(({ gradient }) => gradient.logprobs[0])).toEqual([
    -1 / 20,
    2 / 20,
  ]);
});

it("counts a failed episode in no denominator", async () => {
  const job = jobWith({ loss: "grpo" });
  const group = groupOf([2, 3, 0], [1, 0, "Boom."]);
  Object.assign(group.replies[2], { segments: [], actions: [] });
  const [failed, without] = [
    await stepOf(engine, job, repliesOf(job, [group])),
    await stepOf(engine, job, repliesOf(job, [groupOf([2, 3], [1, 0])])),
  ];
  expect(failed.gradient).toEqual(without.gradient);
});

it.each([
  [{ loss: "gspo" }, false],
  [{ loss: "vespo", rollouts: { maxStaleness: 1 } }, false],
  [{ loss: { offPolicyThreshold: 1, entropyBonus: 0 } }, false],
  [{ loss: { topEntropyShare: 0.5 } }, true],
])(
  "with %j, replies of one sequence need a scoring pass: %s",
  async (options, needed) => {
    const scored = async () => (await engine.usage()).tokens.scored;
    const [job, before] = [jobWith(options), await scored()];
    await stepOf(engine, job, repliesOf(job, groups));
    expect((await scored()) > before).toBe(needed);
  },
);
