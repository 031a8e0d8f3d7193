import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { batchAdvantages, isFlat } from "../../lib/algorithms/advantages.ts";
import { sum } from "../../lib/arrays.ts";
import { jobWith } from "./job.ts";

const near = (values) => values.map((value) => expect.closeTo(value, 6));

const graded = (rewards) =>
  rewards.map((reward) => ({ reward, parts: { a: reward } }));
const PARTS = [{ name: "a", weight: 1 }];

function groupAdvantages(rewards, options = {}) {
  const { advantages: settings } = jobWith({ advantages: options });
  const [advantages] = batchAdvantages(settings, PARTS, [graded(rewards)]);
  return { advantages, flat: isFlat(settings, PARTS, graded(rewards)) };
}

describe("group advantages", () => {
  it("divides by the sample standard deviation plus 1e-4", () => {
    const a = 0.8658754;
    expect(groupAdvantages([1, 0, 0, 1])).toEqual({
      advantages: near([a, -a, -a, a]),
      flat: false,
    });
  });

  it.each([[[0.1, 0.1, 0.1]], [[null, null]], [[0.7, null, Number.NaN]]])(
    "gives exactly 0 to the flat group %j",
    (rewards) => {
      expect(groupAdvantages(rewards)).toEqual({
        advantages: rewards.map(() => 0),
        flat: true,
      });
    },
  );

  it.each([null, Number.NaN])("leaves a reward of %s out", (missing) => {
    // The mean of 1, 0, 1 is 2/3, and their sample variance is 1/3.
    const scale = Math.sqrt(1 / 3) + 1e-4;
    const { advantages } = groupAdvantages([1, missing, 0, 1]);
    expect(advantages).toEqual(
      near([1 / 3 / scale, 0, -2 / 3 / scale, 1 / 3 / scale]),
    );
    expect(advantages[1]).toBe(0);
  });

  it("sums to 0, and stays within Samuelson's bound, at any scale", () => {
    const rewards = fc.array(fc.integer({ min: -50, max: 50 }), {
      minLength: 2,
      maxLength: 32,
    });
    const scales = fc.constantFrom(1e-200, 1e-3, 1, 1e200);
    fc.assert(
      fc.property(rewards, scales, (values, scale) => {
        const { advantages } = groupAdvantages(values.map((x) => x * scale));
        const bound = (values.length - 1) / Math.sqrt(values.length);
        expect(sum(advantages)).toBeCloseTo(0, 9);
        expect(Math.max(...advantages)).toBeLessThan(bound + 1e-9);
      }),
      { seed: 1 },
    );
  });
});

describe("other estimators", () => {
  const within = (values) => values.map((value) => expect.closeTo(value, 4));
  const population = { deviation: "population", minDeviation: 1e-8 };

  it("divides by the population deviation, and clamps", () => {
    const options = { ...population, epsilon: 1e-8 };
    const rewards = [1.1, 0.1, 0, 0];
    expect(groupAdvantages(rewards, options).advantages).toEqual(
      within([1.7253, -0.4313, -0.647, -0.647]),
    );
    expect(
      groupAdvantages(rewards, { ...options, clamp: 0.5 }).advantages,
    ).toEqual(within([0.5, -0.4313, -0.5, -0.5]));
  });

  it("takes rewards that differ only by rounding for flat, if told to", () => {
    const rewards = [0.1 + 0.2, 0.3];
    expect(groupAdvantages(rewards, { ...population, epsilon: 0 })).toEqual({
      advantages: [0, 0],
      flat: true,
    });
  });

  it("sums each reward's own z-score for GDPO", () => {
    const { advantages: settings } = jobWith({
      advantages: {
        type: "gdpo",
        batchStage: false,
        epsilon: 0,
        ...population,
      },
    });
    const parts = ["cr", "pr"].map((name) => ({ name, weight: 1 }));
    const group = (pairs) =>
      pairs.map(([cr, pr]) => ({ reward: cr + pr, parts: { cr, pr } }));
    const worked = group([
      [1, 0.2],
      [0, 0.8],
      [0, 0.8],
      [1, 0.6],
    ]);
    expect(batchAdvantages(settings, parts, [worked])).toEqual([
      within([-0.633, -0.1835, -0.1835, 1]),
    ]);
    // Equal sums, of rewards that differ.
    expect(
      isFlat(
        settings,
        parts,
        group([
          [1, 0],
          [0, 1],
        ]),
      ),
    ).toBe(false);
  });

  it("leaves a reply's own reward out of RLOO's baseline", () => {
    expect(groupAdvantages([3, null, 0, 1], "rloo").advantages).toEqual(
      near([2.5, 0, -2, -0.5]),
    );
  });

  it("gives a flat group exactly 0, and no reply NaN, under any options", () => {
    const options = fc.record({
      kind: fc.constantFrom(
        ...["group", "batch", "none"].flatMap((scale) => [
          { scale },
          { type: "rloo", scale },
        ]),
        { type: "gdpo" },
        { type: "gdpo", batchStage: false },
      ),
      deviation: fc.constantFrom("sample", "population"),
      epsilon: fc.constantFrom(0, 1e-4),
    });
    const reward = fc.constantFrom(0.1, 0.1, 1, null, Number.NaN);
    const batch = fc.array(fc.array(reward, { minLength: 2, maxLength: 3 }), {
      maxLength: 3,
    });
    const property = fc.property(
      options,
      batch,
      ({ kind, ...rest }, rewards) => {
        const { advantages: settings } = jobWith({
          advantages: { ...kind, ...rest },
        });
        const all = batchAdvantages(settings, PARTS, rewards.map(graded));
        for (const [index, values] of all.entries()) {
          const distinct = new Set(rewards[index].filter(Number.isFinite));
          expect(values.every((value) => value === 0)).toBe(distinct.size < 2);
          expect(values.every(Number.isFinite)).toBe(true);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
