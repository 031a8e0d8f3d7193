import { expect, it } from "vitest";
import { watchForHints } from "../../services/learner/hints.ts";

const job = { steps: 20, sampling: { maxTokens: 24, ignoreStop: false } };
const fine = { flatShare: 0.5, cutOffShare: 0.1, accuracy: 0.25, reward: 0.25 };
const flat = { ...fine, flatShare: 1 };
const cutOff = { ...fine, cutOffShare: 1 };

it("says once, after three steps in a row, that every group is flat", () => {
  const steps = [flat, flat, fine, flat, flat, flat, flat];
  const hints = steps.map(watchForHints(job));
  expect(hints.map(({ length }) => length)).toEqual([0, 0, 0, 0, 0, 1, 0]);
  expect(hints[5][0]).toContain("25% always right, 75% never");
});

it("advises a higher cap, even in a run of one step", () => {
  expect(watchForHints({ ...job, steps: 1 })(cutOff)).toEqual([
    expect.stringContaining("Raise sampling.maxTokens"),
  ]);
});

it("expects replies to be cut off when stop ids are ignored", () => {
  const sampling = { maxTokens: 24, ignoreStop: true };
  expect(watchForHints({ steps: 1, sampling })(cutOff)).toEqual([]);
});
