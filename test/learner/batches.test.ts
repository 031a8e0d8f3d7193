import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { remaining } from "../../lib/algorithms/remaining.ts";
import { range } from "../../lib/arrays.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { randomStream } from "../../lib/random.ts";
import {
  trainedPlaces,
  trainingBatches,
} from "../../services/learner/batches.ts";
import { groupFor, row } from "../transport/messages.ts";
import { collecting, failureOf } from "./harness.ts";

const placeOf = ({ id }) => Number(id.split("-").at(-1));

/** Takes a job's steps, with workers that answer in any order. */
async function train({
  steps,
  prompts,
  maxStaleness = 0,
  bad = [],
  seed = 0,
  setAside = [],
  count = 1000,
  flat = [],
  refills = 0,
  passes = null,
}) {
  const job = resolveJob(
    {
      model: "org/model",
      data: { train: "rows.jsonl", passes },
      steps,
      batch: { prompts, refills },
      rollouts: { maxStaleness },
    },
    ".",
  );
  const rows = range(count).map((i) => row(`${i}`, i));
  const { collector, policy, take, stop } = await collecting({
    surveyMs: 1000,
  });
  policy.version = 0;
  const random = randomStream(seed);
  const issued = [];
  for (const _ of range(3)) {
    (async () => {
      for (;;) {
        const { rollouts, answer } = await take(1);
        const [one] = rollouts;
        issued.push(one);
        if (random() < 0.3) await sleep(2);
        const fails = bad.includes(placeOf(one));
        const rewards = flat.includes(placeOf(one)) ? [1, 1] : [1, 0];
        await answer(fails ? failureOf(one, "Boom.") : groupFor(one, rewards));
      }
    })().catch(() => {});
  }

  let mostOutstanding = 0;
  const batchAfter = trainingBatches(
    job,
    { rows, skipped: [], stopIds: [], encode: () => [1] },
    collector,
    () => {
      mostOutstanding = Math.max(mostOutstanding, collector.outstanding);
    },
  );
  const batches = [];
  for (let position = 0; ; policy.version++) {
    const done = {
      steps: policy.version,
      updates: policy.version,
      prompts: position,
    };
    const left = remaining(job, count, done);
    if (left.steps === 0) break;
    batches.push(await batchAfter({ position, setAside }, left));
    position += batches.at(-1).length;
  }
  stop.abort();
  return { batches, issued, mostOutstanding };
}

test("sampling runs ahead by the limit, and not past the last step", async () => {
  const { issued } = await train({ steps: 5, prompts: 2, maxStaleness: 2 });
  expect(issued.map(({ policy }) => policy.version)).toEqual([
    0, 0, 0, 0, 0, 0, 1, 1, 2, 2,
  ]);
});

test("rows that were set aside before are passed over untried, however many in a row", async () => {
  const setAside = range(29).map((i) => [row("", i).place, "Boom."]);
  const job = { steps: 2, prompts: 1, count: 30, setAside };
  const { batches, issued } = await train(job);
  expect(issued.map(({ row }) => row.place)).toEqual([
    row("", 29).place,
    row("", 29).place,
  ]);
  expect(batches.flat().length).toBeGreaterThan(30);
  await expect(train({ ...job, count: 29 })).rejects.toThrow(
    "Every prompt has been set aside",
  );
});

test("eight failing prompts in a row stop the job, and seven do not", async () => {
  const job = { steps: 1, prompts: 2 };
  await train({ ...job, bad: range(7) });
  await expect(train({ ...job, bad: range(8) })).rejects.toThrow(
    /^8 prompts in a row failed every try. The last was .*: Boom.$/,
  );
});

test("every place counts once, in full steps of groups that are fresh enough", async () => {
  const jobs = fc.record({
    steps: fc.integer({ min: 1, max: 6 }),
    prompts: fc.integer({ min: 1, max: 5 }),
    maxStaleness: fc.integer({ min: 0, max: 3 }),
    bad: fc.uniqueArray(fc.nat(20), { maxLength: 5 }),
    flat: fc.uniqueArray(fc.nat(30), { maxLength: 20 }),
    refills: fc.nat(2),
    seed: fc.nat(),
  });
  const property = fc.asyncProperty(jobs, async (job) => {
    const { batches, issued, mostOutstanding } = await train(job);
    const places = batches.flat().map(({ order }) => placeOf(order));
    expect(places).toEqual(range(places.length));
    expect(new Set(issued.map(placeOf))).toEqual(new Set(places));
    expect(mostOutstanding).toBeLessThanOrEqual(
      (job.maxStaleness + 1) * job.prompts,
    );
    for (const [version, batch] of batches.entries()) {
      expect(trainedPlaces(batch)).toHaveLength(job.prompts);
      const flat = batch.filter(
        (one) => one.group && job.flat.includes(placeOf(one.order)),
      );
      expect(batch.filter(({ filtered }) => filtered)).toEqual(
        flat.slice(0, job.refills * job.prompts),
      );
      for (const { order, group, issues } of batch) {
        expect(group === null).toBe(job.bad.includes(placeOf(order)));
        if (!group) continue;
        // Admission alone keeps it fresh: nothing is sampled twice.
        expect(issues).toBe(1);
        expect(version - group.policy.version).toBeLessThanOrEqual(
          job.maxStaleness,
        );
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([0, 2])(
  "at staleness %d, a pass ends with a short step and asks for no more",
  async (maxStaleness) => {
    const job = { steps: null, passes: 1, count: 10, prompts: 4, maxStaleness };
    const sizes = ({ batches }) =>
      batches.map((batch) => trainedPlaces(batch).length);
    expect(sizes(await train(job))).toEqual([4, 4, 2]);

    // The last flat groups have nothing to replace them, so they stay.
    const refilled = await train({
      ...job,
      refills: 5,
      flat: range(10).slice(2),
    });
    expect(sizes(refilled)).toEqual([4]);
    expect(refilled.issued.map(placeOf).sort()).toEqual(range(10));
  },
);
