import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { groupAdvantages } from "../../lib/algorithms/advantages.ts";
import { sum } from "../../lib/arrays.ts";

const near = (values) => values.map((value) => expect.closeTo(value, 6));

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
