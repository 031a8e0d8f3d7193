import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import { hasGradient } from "../../lib/algorithms/losses.ts";
import { sum } from "../../lib/arrays.ts";
import { lossOptions } from "../../lib/job/sections/loss.ts";
import { jobWith } from "./job.ts";
import { sharesOf, TYPES } from "./shares.ts";

const JOB = jobWith();
const dapo = JOB.loss;

function groupAdvantages(rewards) {
  const grades = rewards.map((reward) => ({ reward }));
  return batchAdvantages(JOB.advantages, [], [grades])[0];
}

function stepLoss(options, replies) {
  const loss = lossOptions.loss.parse(options);
  const shares = sharesOf({ ...JOB, loss }, replies);
  const tokens = sum(replies.map(({ logprobs }) => logprobs.length));
  return {
    loss: sum(shares.flatMap(({ terms }) => Object.values(terms))),
    gradients: shares.map(({ gradient }) => gradient.logprobs),
    clippedShare: sum(shares.map(({ sums }) => sums.clipped)) / tokens,
  };
}

const reply = (advantage, tokens) => ({
  advantage,
  logprobs: Array(tokens).fill(-1),
});

describe("against TRL", () => {
  const file = new URL("../fixtures/oracle/losses.json", import.meta.url);
  const { groups, cases } = JSON.parse(readFileSync(file, "utf8"));
  const near = (values) => values.map((value) => expect.closeTo(value, 6));

  it.each(cases)("$settings.type with beta $settings.beta", (expected) => {
    const advantages = groups.flatMap(({ replies }) =>
      groupAdvantages(replies.map((r) => r.reward)),
    );
    const replies = groups
      .flatMap((group) => group.replies)
      .map((reply, index) => ({ ...reply, advantage: advantages[index] }));
    expect(advantages).toEqual(near(expected.advantages));
    expect(stepLoss(expected.settings, replies)).toEqual({
      loss: expect.closeTo(expected.loss, 6),
      clippedShare: expect.closeTo(expected.clippedShare, 6),
      gradients: expected.gradients.map(near),
    });
  });
});

describe("the correction for a stale sampler", () => {
  function corrected(loss, learner, sampled, more = {}) {
    const job = jobWith({ loss, rollouts: { maxStaleness: 1 } });
    const reply = {
      advantage: 1,
      logprobs: [learner],
      samplerLogprobs: [sampled],
      ...more,
    };
    const [{ terms, gradient, sums }] = sharesOf(job, [reply]);
    return {
      loss: terms.policy,
      gradient: gradient.logprobs,
      cappedTokens: sums.capped,
    };
  }

  it.each([
    [-1.5, -3, 2, 1],
    [Math.log(0.3), Math.log(0.2), 1.5, 0],
    [Math.log(0.1), Math.log(0.4), 0.25, 0],
    [-1, -2000, 2, 1],
  ])("at %f against %f, is %f", (learner, sampled, weight, cappedTokens) => {
    expect(corrected(dapo, learner, sampled)).toMatchObject({
      loss: expect.closeTo(-weight, 12),
      gradient: [expect.closeTo(-weight, 12)],
      cappedTokens,
    });
  });

  it("leaves the KL term as it is", () => {
    const settings = { ...dapo, beta: 0.1 };
    const input = { advantage: 0, logprobs: [-1], referenceLogprobs: [-2] };
    expect(corrected(settings, -1, -3, input).gradient).toEqual(
      stepLoss(settings, [input]).gradients[0],
    );
  });

  it("makes the expected gradient that of the learner's own policy", () => {
    const [sampler, learner, advantages] = [
      [0.5, 0.3, 0.2],
      [0.3, 0.35, 0.35],
      [1, -2, 0.5],
    ];
    for (const [token, advantage] of advantages.entries()) {
      const logs = [learner, sampler].map((p) => Math.log(p[token]));
      const [slope] = corrected(dapo, ...logs, { advantage }).gradient;
      expect(sampler[token] * slope).toBeCloseTo(-learner[token] * advantage);
    }
  });
});

describe("the step's loss", () => {
  it("is 0 on policy for equal lengths, while its gradient is not", () => {
    const advantages = groupAdvantages([1, 0, 0, 1]);
    const { loss, gradients } = stepLoss(
      dapo,
      advantages.map((advantage) => reply(advantage, 5)),
    );
    expect(loss).toBeCloseTo(0, 12);
    expect(gradients[0][0]).toBeCloseTo(-0.8658754 / 20, 7);
    expect(gradients[1][4]).toBeCloseTo(0.8658754 / 20, 7);
  });

  it("is a mean of tokens for dapo, and of replies for grpo", () => {
    // On policy a token's term is minus its advantage: 3 at 4.0, 13 at 0.8.
    const replies = [reply(-4, 3), reply(-0.8, 13)];
    expect(stepLoss(dapo, replies).loss).toBeCloseTo(1.4, 12);
    const grpo = { ...dapo, type: "grpo" };
    expect(stepLoss(grpo, replies).loss).toBeCloseTo(2.4, 12);
  });

  it("is 0 for replies without tokens", () => {
    for (const type of TYPES) {
      expect(stepLoss({ type }, [reply(1, 0)]).loss).toBe(0);
    }
  });

  it("needs a reply without advantage only for the KL and entropy terms", () => {
    expect(hasGradient(dapo, 0)).toBe(false);
    expect(hasGradient(dapo, -1e-9)).toBe(true);
    expect(hasGradient({ ...dapo, beta: 0.1 }, 0)).toBe(true);
    expect(hasGradient({ ...dapo, entropyBonus: 0.1 }, 0)).toBe(true);
  });

  it.each([
    [-120, -120, -1],
    [-1, -1, -120],
    [-1, -5000, -1],
    [-5000, -1, -1],
  ])(
    "stays finite in float32 at log-probs %d, old %d, reference %d",
    (logprob, old, reference) => {
      const cases = TYPES.flatMap((type) =>
        [true, false].flatMap((weightedKl) =>
          [-2, 0, 2].map((advantage) => ({ type, weightedKl, advantage })),
        ),
      );
      for (const { advantage, ...options } of cases) {
        const { loss, gradients } = stepLoss({ ...options, beta: 1 }, [
          {
            advantage,
            logprobs: [logprob],
            oldLogprobs: [old],
            referenceLogprobs: [reference],
          },
        ]);
        expect(Math.abs(Math.fround(loss))).toBeLessThan(Infinity);
        expect(Math.fround(gradients[0][0] ** 2)).toBeLessThan(Infinity);
      }
    },
  );

  it.each(TYPES)(
    "passes a NaN on to the gradient of %s, to be caught there",
    (type) => {
      for (const advantage of [-1, 1]) {
        const broken = { advantage, logprobs: [Number.NaN], oldLogprobs: [-1] };
        expect(stepLoss({ type }, [broken]).gradients).toEqual([[Number.NaN]]);
      }
    },
  );

  it("pulls a token that is far below the reference back up", () => {
    const far = { advantage: 0, logprobs: [-120], referenceLogprobs: [-1] };
    const { gradients } = stepLoss({ ...dapo, beta: 0.1 }, [far]);
    expect(gradients[0][0]).toBeLessThan(0);
  });

  it("has the gradient that finite differences give", () => {
    const between = (min, max) => fc.double({ min, max, noNaN: true });
    const token = fc.tuple(between(-6, -1), between(-1, 1), between(-2, 2));
    const replies = fc.array(
      fc.tuple(between(-2, 2), fc.array(token, { minLength: 1, maxLength: 4 })),
      { minLength: 1, maxLength: 3 },
    );
    const settings = fc.record({
      // The others hold their ratio constant, which a difference cannot.
      type: fc.constantFrom(
        ...TYPES.filter((type) => !/cispo|vespo/.test(type)),
      ),
      ratio: fc.constantFrom("token", "sequence", "action"),
      delta: fc.constantFrom(null, 1.5),
      weightedKl: fc.boolean(),
      maxKl: fc.constantFrom(null, 0.5),
      epsilon: fc.constant(0.2),
      beta: fc.constantFrom(0, 0.3),
    });
    const h = 1e-6;
    fc.assert(
      fc.property(settings, replies, (loss, drawn) => {
        const withFirstMoved = (by) =>
          stepLoss(
            loss,
            drawn.map(([advantage, tokens], i) => ({
              advantage,
              logprobs: tokens.map(([x], t) => (i + t === 0 ? x + by : x)),
              oldLogprobs: tokens.map(([x, old]) => x + old),
              referenceLogprobs: tokens.map(([x, , ref]) => x + ref),
            })),
          );
        const slope =
          (withFirstMoved(h).loss - withFirstMoved(-h).loss) / 2 / h;
        expect(withFirstMoved(0).gradients[0][0]).toBeCloseTo(slope, 6);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
