/** The learner and the worker on a real engine, with faults put in their way. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { range } from "../../lib/arrays.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readPeftAdapter } from "../../lib/model/peft.ts";
import {
  architecture,
  JOB,
  jobOf,
  learn,
  poison,
  real,
  rows,
  tokenizer,
} from "./learning.ts";

it("trains on stale groups within the limit, and resumes with the same prompts", async () => {
  const rollouts = { ...JOB.rollouts, maxStaleness: 2 };
  const job = { ...JOB, steps: 6, rollouts };
  const whole = await learn({ job });
  const lags = whole.groups.map(({ step, version }) => step - 1 - version);
  expect(lags.slice(0, 6)).toEqual([0, 0, 1, 1, 2, 2]);
  expect(Math.max(...lags)).toBe(2);
  expect(whole.steps[2]).toMatchObject({ stalenessMax: 2, reissued: 0 });
  expect(whole.steps[2].logprobGapMax).toBeGreaterThan(0.01);

  const { folder } = await learn({
    job,
    backward: (call, inner) =>
      call === 3 ? Promise.reject(new Error("Halt.")) : inner(),
  });
  const { groups } = await learn({ job, folder });
  const prompts = (lines) => lines.map(({ step, place }) => [step, place]);
  expect(prompts(groups)).toEqual(prompts(whole.groups));
  expect(groups.map(({ epoch }) => epoch).join("")).toBe("111122222222");
});

it("sets aside a prompt that cannot be sampled, and fills its step", async () => {
  const bad = tokenizer.encodeChat(rows[3].messages).join();
  const { summary, groups, steps } = await learn({
    job: { ...JOB, steps: 5 },
    sample: (adapter, requests) =>
      requests.some(({ promptIds }) => promptIds.join() === bad)
        ? Promise.reject(new Error("Boom."))
        : real.sample(adapter, requests),
  });
  expect(groups.map(({ position }) => position)).toEqual(range(groups.length));
  const setAside = groups.filter((line) => line.setAside === "Boom.");
  expect(groups.filter(({ place }) => place === rows[3].place)).toEqual(
    setAside,
  );
  expect(groups.length - setAside.length).toBe(10);
  expect(setAside.length).toBeGreaterThan(1);
  expect(summary.setAsidePrompts).toBe(setAside.length);
  expect(steps).toHaveLength(5);
  expect(setAside.map(({ issues }) => issues).slice(0, 2)).toEqual([4, 0]);
});

it("stops at once, blaming no prompt, when its only worker can sample nothing", async () => {
  let calls = 0;
  const { summary, groups } = await learn({
    sample: (...call) =>
      ++calls > 1
        ? Promise.reject(new Error("No room."))
        : real.sample(...call),
  });
  expect(summary.message).toBe("No room.");
  expect(groups.map(({ setAside }) => setAside)).toEqual([null, null]);
});

it("counts each prompt once when every message comes twice", async () => {
  const [once, twice] = [await learn(), await learn({ copies: 2 })];
  const samples = ({ folder }) =>
    readFileSync(join(folder, "samples.jsonl"), "utf8");
  expect(samples(twice)).toBe(samples(once));
  expect(twice.checkpoint.state.position).toBe(6);
  expect(twice.checkpoint.optimizer.updates).toBe(3);
});

it("takes AdamW's step with a zero gradient when every group is flat", async () => {
  const { summary, checkpoint, steps, findings } = await learn({
    reward: () => 0.1,
    backward: () => Promise.reject(new Error("There is nothing to pass back.")),
  });
  expect(steps[2]).toMatchObject({ flatShare: 1, loss: 0, gradNorm: 0 });
  expect(checkpoint.optimizer.updates).toBe(3);
  // Only the weight decay acts.
  const [start] = initialAdapter(architecture, JOB.lora, JOB.seed).layers;
  const [end] = readPeftAdapter(summary.weights, architecture).layers;
  expect(end[0] / start[0]).toBeCloseTo((1 - 0.01 * 0.1) ** 3, 6);
  expect(findings).toMatchObject([
    { code: "reward-constant", severity: "critical" },
  ]);
});

it("counts an update that is not finite, says so, and goes on", async () => {
  const { summary, checkpoint, steps, notices } = await learn({
    backward: (call, inner) => inner(call === 2 ? poison : undefined),
  });
  expect(steps.map(({ applied }) => applied)).toEqual([true, false, true]);
  expect(summary.nonFiniteUpdates).toBe(1);
  expect(notices.join()).toContain("Step 2: the gradient was not finite");
  expect(checkpoint.optimizer.updates).toBe(2);
  expect(checkpoint.adapter.layers[0].every(Number.isFinite)).toBe(true);
});

it.each([
  [
    "is aborted in",
    (stop) => new Promise(() => stop.abort(new Error("Halt."))),
  ],
  ["fails in", () => Promise.reject(new Error("Halt."))],
])("saves step 1 when it %s step 2's backward pass", async (_, halt) => {
  const { folder, summary, checkpoint } = await learn({
    backward: (call, inner, stop) =>
      inner().then(() => call === 2 && halt(stop)),
  });
  expect(summary).toEqual(new Error("Halt."));
  expect(checkpoint.state.step).toBe(1);
  const [resumed, whole] = [await learn({ folder }), await learn()];
  expect(resumed.checkpoint.adapter).toEqual(whole.checkpoint.adapter);
});

it("learns from rewards 1, 0, 0, 1 at a loss of 0", async () => {
  const { steps, checkpoint } = await learn({
    job: jobOf({
      steps: 1,
      optimizer: {},
    }),
    reward: (index) => [1, 0, 0, 1][index],
  });
  expect(steps[0]).toMatchObject({
    reward: 0.5,
    ratioMean: 1,
    clippedShare: 0,
  });
  expect(steps[0].loss).toBeCloseTo(0, 12);
  expect(steps[0].gradNorm).toBeGreaterThan(0.01);
  const start = initialAdapter(architecture, JOB.lora, JOB.seed);
  expect(checkpoint.adapter.layers).not.toEqual(start.layers);
});

it.each([null, Number.NaN])(
  "leaves a reward of %s out, and counts it",
  async (missing) => {
    const { steps, lines } = await learn({
      job: jobOf({ steps: 1, advantages: { scale: "none" } }),
      reward: (index) => [1, missing, 0, 1][index],
    });
    expect(steps[0]).toMatchObject({
      reward: 2 / 3,
      unscored: 2,
      rewardErrors: 0,
    });
    expect(
      lines("samples")
        .slice(0, 4)
        .map(({ advantage }) => advantage),
    ).toEqual(
      [1 / 3, 0, -2 / 3, 1 / 3].map((value) => expect.closeTo(value, 12)),
    );
  },
);

it("tells too easy from too hard, and why the refill ended", async () => {
  const { steps, findings, groups, summary } = await learn({
    job: jobOf({ steps: 1, batch: { prompts: 2, replies: 4, refills: 3 } }),
    train: rows.slice(0, 2),
    reward: (_, { place }) => Number(place === rows[0].place),
  });
  expect(steps[0]).toMatchObject({
    flatShare: 1,
    tooEasyShare: 0.5,
    tooHardShare: 0.5,
    filtered: 6,
    groups: 2,
  });
  expect(groups.map(({ setAside }) => setAside)).toEqual(
    groups.map(({ place }, position) => {
      if (position >= 6) return null;
      return place === rows[0].place ? "Flat: too easy." : "Flat: too hard.";
    }),
  );
  expect(summary).toMatchObject({
    setAsidePrompts: 0,
    training: { filteredPrompts: 6 },
  });
  expect(findings).toMatchObject([
    { code: "reward-constant", severity: "critical" },
    {
      code: "refills-exhausted",
      evidence: expect.stringMatching(
        /50% too easy.* 50% too hard.* 2 of them/,
      ),
      changes: [{ advice: "Raise batch.refills (now 3)." }],
    },
  ]);
});

it("has no NaN when every reply is masked, and says to raise the cap", async () => {
  const { steps, findings } = await learn({
    job: jobOf({
      loss: { maskCutOff: true, beta: 0.1 },
    }),
  });
  expect(steps[0]).toMatchObject({
    loss: 0,
    gradNorm: 0,
    applied: true,
    kl: null,
    cutOffShare: 1,
  });
  expect(findings).toMatchObject([
    { code: "replies-cut-off", severity: "critical", since: 1 },
  ]);
  expect(findings[0].changes[0].setting).toBe("sampling.maxTokens");
});

describe("a run of non-finite updates", () => {
  const job = jobOf({
    steps: 9,
    optimizer: { learningRate: 0.01, maxNonFinite: 2 },
    checkpoint: { every: 1 },
  });

  it("ends the job, and keeps the weights of the last good update", async () => {
    const { summary, checkpoint, steps } = await learn({
      job,
      backward: (call, inner) =>
        inner(call === 2 || call > 3 ? poison : undefined),
    });
    expect(steps.map(({ applied }) => applied)).toEqual([
      true,
      false,
      true,
      false,
      false,
    ]);
    expect(summary.message).toContain(
      "2 updates in a row were not finite, so the job ends at step 5. The last good checkpoint is that of step 5.",
    );
    const good = await learn({
      job: { ...job, steps: 3 },
      backward: (call, inner) => inner(call === 2 ? poison : undefined),
    });
    expect(checkpoint.adapter).toEqual(good.checkpoint.adapter);
    expect(checkpoint.optimizer.updates).toBe(2);
  });

  it("does not save weights whose own log-probs are not finite", async () => {
    const { summary, checkpoint } = await learn({
      job,
      backward: (call, inner, _, own) =>
        inner((scores, index) =>
          own(
            call > 1 ? { ...scores, logprobs: poison(scores) } : scores,
            index,
          ),
        ),
    });
    expect(summary.message).toContain(
      "last good checkpoint is that of step 1.",
    );
    expect(checkpoint.state.step).toBe(1);
  });
});

it("drops only the group whose loss is not finite", async () => {
  const { steps, notices } = await learn({
    job: jobOf({ steps: 1 }),
    backward: (call, inner, _, own) =>
      inner((scores, index) =>
        own(
          call === 1 && index === 5
            ? { ...scores, logprobs: poison(scores) }
            : scores,
          index,
        ),
      ),
  });
  expect(steps[0]).toMatchObject({ applied: true, updates: 1 });
  expect(steps[0].gradNorm).toBeGreaterThan(0);
  expect(notices).toEqual([
    expect.stringContaining("its group 2 was not finite"),
  ]);
});
