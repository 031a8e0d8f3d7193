/** The recipe's own settings, against values that are worked from its formulas. */

import { expect, test } from "vitest";
import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import { replyLoss } from "../../lib/algorithms/losses.ts";
import { loadJob } from "../../lib/job/load.ts";

const job = loadJob("stop-or-continue", []);

test("an advantage is the sum of the two rewards' z-scores", () => {
  const pruning = [0.2, 0.8, 0.8, 0.6];
  const group = [1, 0, 0, 1].map((cr, i) => ({
    reward: cr + pruning[i],
    parts: { cr, pr: pruning[i] },
  }));
  expect(batchAdvantages(job.advantages, job.rewards, [group])).toEqual([
    [-0.633, -0.1835, -0.1835, 1].map((value) => expect.closeTo(value, 4)),
  ]);
});

test("each decision has one ratio, against the sampler, and an equal share of its problem", () => {
  // Two problems, of which this episode's has 5 decisions in all.
  const actions = new Map([
    [0, 5],
    [1, 3],
  ]);
  const size = { replies: 4, tokens: 20, keptTokens: 20, actions };
  const { terms } = replyLoss({ loss: job.loss, correction: null }, size, {
    group: 0,
    advantage: 2,
    actions: [2, 1],
    logprobs: [-0.9, -0.8, -1.1],
    samplerLogprobs: [-1, -1, -1],
    oldLogprobs: [-1, -1, -1],
    referenceLogprobs: [-0.9, -0.8, -0.6],
    entropies: [0.5, 0.25, 1],
  });
  // The first ratio, exp(0.3), is clipped to 1.2.
  expect(job.loss.oldLogprobs).toBe("sampler");
  expect(terms).toEqual({
    policy: expect.closeTo((-2 * (1.2 + Math.exp(-0.1))) / 10, 6),
    kl: expect.closeTo((0.01 * (Math.exp(0.5) - 0.5 - 1)) / 10, 6),
    entropy: expect.closeTo((-0.01 * 1.75) / 10, 6),
  });
});
