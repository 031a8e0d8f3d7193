import { expect, it } from "vitest";
import { watchForHints } from "../../services/learner/hints.ts";
import { jobWith } from "../algorithms/job.ts";

const job = jobWith({ sampling: { maxTokens: 24 } });
const fine = {
  step: 1,
  stepsLeft: 19,
  flatShare: 0.5,
  cutOffShare: 0.1,
  reward: 0.25,
};
const flat = { ...fine, flatShare: 1, tooEasyShare: 0.25, tooHardShare: 0.75 };
const cutOff = { ...fine, cutOffShare: 1, stepsLeft: 0 };

it("says once, after three steps in a row, that every group is flat", () => {
  const steps = [flat, flat, fine, flat, flat, flat, flat];
  const hints = steps.map(watchForHints(job));
  expect(hints.map(({ length }) => length)).toEqual([0, 0, 0, 0, 0, 1, 0]);
  expect(hints[5][0]).toContain("25% too easy and always right, 75% too hard");
});

it("advises a higher cap, even in a run of one step", () => {
  expect(watchForHints(job)(cutOff)).toEqual([
    expect.stringContaining("Raise sampling.maxTokens"),
  ]);
});

it("expects replies to be cut off when stop ids are ignored", () => {
  const sampling = { maxTokens: 24, ignoreStop: true };
  expect(watchForHints({ ...job, sampling })(cutOff)).toEqual([]);
});

it("says when the correction is out of bounds for most tokens", () => {
  const hintsAt = (cappedShare) =>
    watchForHints(job)({ ...fine, stepsLeft: 0, cappedShare });
  expect(hintsAt(0.5)).toEqual([]);
  expect(hintsAt(0.9)).toEqual([expect.stringContaining("90% of the tokens")]);
});
