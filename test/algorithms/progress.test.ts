import fc from "fast-check";
import { expect, it } from "vitest";
import { crossed } from "../../lib/algorithms/clock.ts";
import { minibatches } from "../../lib/algorithms/minibatches.ts";
import { remaining } from "../../lib/algorithms/remaining.ts";
import { range } from "../../lib/arrays.ts";
import { jobWith } from "./job.ts";

const START = { steps: 0, updates: 0, prompts: 0, passes: 0 };
const groupsOf = (count, size) =>
  range(count).map((group) => range(size).map((reply) => group * size + reply));

it("fires an interval on crossing a multiple, and not only on meeting one", () => {
  const at = (step) => ({ ...START, updates: 64 * step, passes: 0.1 * step });
  const due = (every) =>
    range(10).filter((step) => crossed(every, at(step), at(step + 1)));
  expect(due({ updates: 150 })).toEqual([2, 4, 7, 9]);
  expect(due({ passes: 0.3 })).toEqual([2, 5, 8]);
  expect(due({ updates: 100, passes: 1 })).toEqual([1, 3, 4, 6, 7, 9]);
  expect(due(null)).toEqual([]);
});

it("makes 64 updates of 64 x 16 replies, and accepts a short last batch", () => {
  const job = (more) =>
    jobWith({
      data: { train: "rows.jsonl", passes: 1 },
      steps: null,
      batch: { prompts: 64, replies: 16, passes: 2, minibatchReplies: 32 },
      ...more,
    });
  // 116 whole steps, and one of 49 prompts, which is 24.5 minibatches.
  expect(remaining(job(), 7473, START)).toEqual({
    steps: 117,
    updates: 116 * 64 + 2 * 25,
    prompts: 7473,
  });
  expect(remaining(job({ maxUpdates: 100 }), 7473, START)).toMatchObject({
    steps: 2,
    updates: 100,
  });
  expect(remaining(job({ steps: 3 }), 7473, START)).toMatchObject({
    steps: 3,
    updates: 192,
  });
});

it("uses every reply once in each pass, in as many updates as were foretold", () => {
  const count = (max, min = 1) => fc.integer({ min, max });
  const batches = fc.record({
    prompts: count(5),
    replies: count(5, 2),
    passes: count(3),
    minibatchReplies: fc.option(count(30)),
  });
  const property = fc.property(batches, (batch) => {
    const job = jobWith({ steps: 1, batch });
    const groups = groupsOf(batch.prompts, batch.replies);
    const updates = minibatches(job, 0, groups);
    expect(updates).toHaveLength(remaining(job, 100, START).updates);
    const perPass = updates.length / batch.passes;
    for (const pass of range(batch.passes)) {
      const used = updates.slice(pass * perPass, (pass + 1) * perPass).flat();
      expect(used.sort((a, b) => a - b)).toEqual(groups.flat());
    }
    for (const { length } of updates) {
      expect(length).toBeLessThanOrEqual(batch.minibatchReplies ?? Infinity);
    }
  });
  fc.assert(property, { seed: 1 });
});

it("shuffles each pass anew, by whole groups", () => {
  const job = jobWith({ batch: { passes: 2, minibatchReplies: 2 } });
  const updates = minibatches(job, 0, groupsOf(8, 2));
  expect(updates.slice(0, 8)).not.toEqual(updates.slice(8));
  expect(updates.every(([a, b]) => a % 2 === 0 && b === a + 1)).toBe(true);
});
