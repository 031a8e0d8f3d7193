import fc from "fast-check";
import { expect, it } from "vitest";
import { couplesTokens } from "../../lib/algorithms/losses.ts";
import { correctionOf } from "../../lib/algorithms/ratios.ts";
import { jobWith } from "./job.ts";
import { sharesOf, TYPES } from "./shares.ts";

it("asks for a scoring pass wherever one token's gradient depends on another", () => {
  const cases = fc.record({
    type: fc.constantFrom(...TYPES),
    ratio: fc.constantFrom("token", "sequence", "action"),
    offPolicyThreshold: fc.constantFrom(null, 0.1),
    when: fc.constantFrom("always", "never"),
    level: fc.constantFrom("token", "sequence"),
    advantage: fc.constantFrom(-1, 0, 1),
    oldLogprobs: fc.constantFrom(undefined, [-1.1, -2.05]),
  });
  let spared = 0;
  const property = fc.property(cases, (drawn) => {
    const { type, ratio, offPolicyThreshold, when, level, ...reply } = drawn;
    fc.pre(type !== "vespo" || level === "token");
    const job = jobWith({
      loss: {
        type,
        offPolicyThreshold,
        beta: 0.1,
        ...(type !== "vespo" && { ratio }),
      },
      correction: { when, level },
    });
    if (couplesTokens({ ...job, correction: correctionOf(job) }, reply)) return;
    const known = { samplerLogprobs: [-1, -2], referenceLogprobs: [-2, -1] };
    const firstSlope = (second) =>
      sharesOf(job, [{ ...reply, ...known, logprobs: [-1, second] }])[0]
        .gradient.logprobs[0];
    expect(firstSlope(-2.5)).toBe(firstSlope(-2));
    spared++;
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
  expect(spared).toBeGreaterThan(100);
});
