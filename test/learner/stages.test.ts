/** Whole runs: SFT, several updates a step, the limits, the intervals and resumes. */

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import { fitSftRows } from "../../services/learner/sft-rows.ts";
import { answered, jobOf, learn, real, rows, tokenizer } from "./learning.ts";

const SFT = { data: "rows.jsonl", batch: 2, optimizer: { learningRate: 0.03 } };
const heldOut = rows.slice(0, 2);
const haltAt = (test) => (event, stop) =>
  test(event) && stop.abort(new Error("Halt."));
const column = (lines, name) => lines.map((line) => line[name]);

it("evaluates before SFT, after it and after GRPO, whose reference it is", async () => {
  const scores = [0, 0.5, 1];
  const { summary, steps, lines } = await learn({
    job: jobOf({ steps: 2, sft: { ...SFT, steps: 6 }, loss: { beta: 0.1 } }),
    heldOut: [{ ...rows[0], place: "held out" }],
    reward: (index, { place }) =>
      place === "held out" ? scores.shift() : index % 2,
  });
  expect(summary).toMatchObject({
    steps: 2,
    rewardBefore: 0,
    rewardAfterSft: 0.5,
    rewardAfter: 1,
  });
  expect(summary.sft.lastLoss).toBeLessThan(summary.sft.firstLoss - 0.5);
  const [before, afterSft] = column(lines("samples"), "reply");
  expect(afterSft).not.toBe(before);
  expect(lines("evals").map(({ step, sftSteps }) => [step, sftSteps])).toEqual([
    [0, undefined],
    [0, 6],
    [2, 6],
  ]);
  expect(column(lines("sft"), "step")).toEqual(range(6).map((i) => i + 1));
  expect(steps[0]).toMatchObject({ stalenessMax: 0, kl: expect.closeTo(0, 6) });
  expect(steps[0].logprobGapMax).toBeLessThan(0.05);
  expect(steps[1].kl).toBeGreaterThan(1e-6);
});

it.each(["replies", "text"])(
  "runs SFT alone on the %s, to a short last batch",
  async (loss) => {
    const optimizer = { learningRate: 0.03, schedule: "linear" };
    const job = jobOf({ steps: 0, sft: { ...SFT, loss, optimizer } });
    const { summary, lines } = await learn({ job, train: [] });
    // "ok" and the end token, or every token but the first.
    const each =
      loss === "replies"
        ? 3
        : tokenizer.encodeSupervised(answered[0].messages, loss).ids.length - 1;
    expect(column(lines("sft"), "tokens")).toEqual([2 * each, 2 * each, each]);
    expect(column(lines("sft"), "learningRate")).toEqual(
      [0.03, 0.02, 0.01].map((rate) => expect.closeTo(rate, 9)),
    );
    expect(summary).toMatchObject({
      steps: 0,
      training: null,
      secondsPerStep: 0,
      sft: { steps: 3 },
    });
  },
);

it("names an SFT row that is too long, or leaves it out and counts it", async () => {
  const long = {
    messages: [
      rows[0].messages[0],
      { role: "assistant", content: "x".repeat(9000) },
    ],
    columns: {},
    place: "sft.jsonl, line 6",
  };
  const fitted = (more, all = [...answered, long]) =>
    fitSftRows(
      jobOf({ sft: { ...SFT, ...more } }),
      all,
      tokenizer,
      512,
      () => {},
    );
  await expect(fitted({})).rejects.toThrow(
    /^sft.jsonl, line 6: the row has 90\d\d tokens, but the context is 512/,
  );
  const { rows: kept, skipped } = await fitted({ maxTokens: 100 });
  expect([[...kept], skipped]).toEqual([answered, 1]);
  await expect(fitted({ maxTokens: 100 }, [long])).rejects.toThrow(
    "Raise sft.maxTokens",
  );
});

it("records why a group that was sampled was never trained on", async () => {
  const batch = { prompts: 3, replies: 4, minibatchReplies: 4 };
  const { lines } = await learn({ job: jobOf({ maxUpdates: 1, batch }) });
  const ended = "The job ended before its update.";
  expect(column(lines("groups"), "setAside").sort()).toEqual([
    ended,
    ended,
    null,
  ]);
});

it("ends within a step at maxUpdates, and saves and evaluates on crossing", async () => {
  const job = jobOf({
    steps: null,
    maxUpdates: 20,
    batch: { prompts: 2, replies: 4, passes: 2, minibatchReplies: 3 },
    optimizer: { learningRate: 0.01, schedule: "linear" },
    eval: { every: { updates: 10 } },
    checkpoint: { every: { updates: 7 } },
  });
  const { steps, saves, lines, checkpoint } = await learn({ job, heldOut });
  expect(column(steps, "updates")).toEqual([6, 12, 18, 20]);
  expect(checkpoint.optimizer.updates).toBe(20);
  expect(
    column(
      steps.flatMap((step) => step.perUpdate),
      "learningRate",
    ),
  ).toEqual(
    range(20).map((update) => expect.closeTo(0.01 * (1 - update / 20), 9)),
  );
  expect(column(lines("evals"), "step")).toEqual([0, 2, 4]);
  expect(saves).toEqual([2, 3, 4]);
  // Only the first update is on policy.
  expect(steps[0].perUpdate[0].ratioMean).toBe(1);
  expect(
    steps[0].perUpdate.slice(1).some(({ ratioMean }) => ratioMean === 1),
  ).toBe(false);
  const shares = lines("groups")
    .slice(0, 2)
    .map(({ lossTerms }) => lossTerms.policy);
  expect(shares).not.toContain(0);
  expect(sum(shares)).toBeCloseTo(steps[0].loss, 12);
  expect(steps[0].clippedShare).toBeGreaterThan(0);
});

it("takes whole passes over the data, with a scorecard and running means", async () => {
  const job = jobOf({ steps: null, data: { train: "rows.jsonl", passes: 1 } });
  const { steps, notices, summary, groups } = await learn({
    job,
    reward: (index, { place }) => (index % 2) * Number(place.at(-1)),
  });
  expect(column(steps, "groups")).toEqual([2, 2, 1]);
  expect(column(steps, "stepsLeft")).toEqual([2, 1, 0]);
  // Half the replies to row n score n.
  for (const { place, reward } of groups) expect(reward).toBe(place.at(-1) / 2);
  expect(notices).toEqual([
    "Pass 1 over the data: reward 1.500, accuracy 0.500.",
  ]);
  const [a, b, c] = column(steps, "reward");
  expect(steps[2].recentReward).toBe(1.5);
  expect(steps[2].rewardEma).toBeCloseTo(0.81 * a + 0.09 * b + 0.1 * c, 12);
  expect(summary.training).toMatchObject({ firstReward: a, lastReward: c });
  expect(summary.seconds).toBeCloseTo(sum(column(steps, "seconds")), 9);
});

it("stops early, and keeps the best evaluation's weights", async () => {
  let evaluations = 0;
  const { summary } = await learn({
    job: jobOf({
      steps: 9,
      data: { train: "rows.jsonl", heldOut: 1 },
      eval: { every: 1, metric: "reward", earlyStop: { patience: 2 } },
      checkpoint: { best: true, keep: 1 },
    }),
    heldOut: [{ ...rows[0], place: "held out" }],
    reward: (index, { place }) =>
      place === "held out" ? [0.1, 0.5, 0.3, 0.4][evaluations++] : index % 2,
  });
  expect(summary).toMatchObject({
    steps: 3,
    stoppedEarly: expect.stringContaining("no gain in the last 2 evaluations"),
    bestEvaluation: { value: 0.5, step: 1 },
    best: { step: 1 },
  });
});

it("resumes to the same bits and logs from any point of either stage", async () => {
  const job = jobOf({
    steps: null,
    data: { train: "rows.jsonl", passes: 2 },
    sft: { ...SFT, optimizer: { learningRate: 0.01, schedule: "cosine" } },
    batch: {
      prompts: 2,
      replies: 4,
      passes: 2,
      minibatchReplies: 4,
      refills: 1,
    },
    loss: {
      type: "gspo",
      epsilon: 0.05,
      beta: 0.1,
      refreshEvery: 3,
      entropyBonus: 0.01,
    },
    lora: { rank: 2, dropout: 0.1 },
    optimizer: { learningRate: 0.01, schedule: "cosine", warmupShare: 0.2 },
    eval: { every: 2 },
    checkpoint: { every: 1 },
  });
  const reward = (index, { place }) =>
    place === rows[1].place ? 0 : index % 2;
  const run = { job, heldOut, reward };
  const whole = await learn(run);
  expect(whole.summary.training.filteredPrompts).toBeGreaterThan(0);

  const at = (kind, step) => ({
    watch: haltAt(
      ({ type, metrics }) => type === kind && metrics.step === step,
    ),
  });
  const midStep = {
    backward: (call, inner) =>
      call === 3 ? Promise.reject(new Error("Halt.")) : inner(),
  };
  let folder: string | undefined;
  for (const halt of [
    at("sft", 1),
    at("sft", 3),
    at("step", 1),
    midStep,
    at("step", 2),
  ]) {
    const halted = await learn({ ...run, ...halt, folder });
    expect(halted.summary).toEqual(new Error("Halt."));
    folder = halted.folder;
  }
  const resumed = await learn({ ...run, folder });
  expect(resumed.checkpoint.adapter).toEqual(whole.checkpoint.adapter);
  const logs = ({ lines }) => [
    lines("samples"),
    column(lines("sft"), "loss"),
    column(lines("evals"), "step"),
    column(lines("groups"), "setAside"),
    column(lines("metrics"), "perUpdate"),
    column(lines("metrics"), "rewardEma"),
  ];
  expect(logs(resumed)).toEqual(logs(whole));
});

it("finishes although a line of its metrics has been damaged", async () => {
  const { folder } = await learn({ job: jobOf({ steps: 2 }) });
  const log = join(folder, "metrics.jsonl");
  writeFileSync(log, readFileSync(log, "utf8").replace("{", "\0"));
  const { summary, steps } = await learn({ folder });
  expect(summary.training).toMatchObject({ lastLoss: steps[0].loss });
});

it("trains alike whether or not the adapter leaves the engine, and frees each version", async () => {
  const job = jobOf({ lora: { rank: 2, dropout: 0.1 } });
  const copied = await learn({ job, workerOnly: false });
  const load = vi.spyOn(real, "loadAdapter");
  const unload = vi.spyOn(real, "unloadAdapter");
  onTestFinished(() => vi.restoreAllMocks());
  const held = await learn({ job, workerOnly: true });
  expect(load).not.toHaveBeenCalled();
  // The learner's four versions, and the three that the worker sampled from.
  expect(unload).toHaveBeenCalledTimes(4 + 3);
  expect(held.lines("samples")).toEqual(copied.lines("samples"));
  expect(held.checkpoint.adapter).toEqual(copied.checkpoint.adapter);
});
