/** Real training on the tiny model, in jobs that are each made to have one problem. */

import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { diagnose } from "../../lib/diagnosis/diagnose.ts";
import { CODES } from "../../lib/diagnosis/findings.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { createGrader } from "../../services/grader/grader.ts";
import { jobOf, learn } from "../learner/learning.ts";
import { row } from "../transport/messages.ts";

const grader = createGrader();
const [apart, fourBit] = await Promise.all(
  [null, "nf4"].map((quantize) =>
    startEngine({
      folder: "test/fixtures/models/llama",
      precision: "bf16",
      quantize,
      longestSequence: 64,
    }),
  ),
);
afterAll(() => Promise.all([grader, apart, fourBit].map((one) => one.close())));

const rows = (count) => range(count).map((i) => row(`${i} + 1`, i + 1));
const own = (kind, more = {}) => ({
  path: "test/diagnosis/rewards.ts",
  name: kind,
  options: { kind },
  timeoutSeconds: 1000,
  ...more,
});
const drawing = (more) => ({ maxTokens: 4, ignoreStop: true, ...more });

async function train(options, parts = {}) {
  const job = jobOf({
    rewards: [own("letters")],
    steps: 5,
    batch: { prompts: 8, replies: 4 },
    lora: { rank: 4 },
    optimizer: { learningRate: 0.003 },
    ...options,
  });
  return { job, ...(await learn({ job, grader, train: rows(8), ...parts })) };
}

/** Each step's rows say what range their rewards have. */
function inOrder(steps, columnsAt, options = {}) {
  const data = { train: "rows.jsonl", shuffle: false };
  const sorted = rows(8 * steps).map((one, i) => ({
    ...one,
    columns: columnsAt(Math.floor(i / 8) + 1),
  }));
  return train(
    { steps, data, rewards: [own("by-row")], ...options },
    { train: sorted },
  );
}

const HIGH = { least: 0.8, most: 0.9 };
const LOW = { least: 0.2, most: 0.3 };

const JOBS = {
  "reward-failing": () => train({ rewards: [own("flaky")] }),
  "replies-cut-off": () => train({ sampling: { maxTokens: 4 } }),
  "gradient-blow-up": () =>
    inOrder(8, (step) => ({ least: 0, most: step <= 4 ? 1 : 100 }), {
      advantages: { scale: "none" },
      optimizer: { learningRate: 1e-4 },
    }),
  "kl-blow-up": () =>
    train({
      steps: 8,
      rewards: [own("noise")],
      loss: { beta: 0.001 },
      optimizer: { learningRate: 0.1 },
    }),
  "sampler-mismatch": () => train({ steps: 3 }, { trainsOn: fourBit }),
  "entropy-collapse": () =>
    train({
      steps: 24,
      rewards: [own("first-token")],
      sampling: drawing({ temperature: 0.3 }),
      optimizer: { learningRate: 0.03 },
    }),
  "replies-identical": () => train({ sampling: drawing({ topK: 1 }) }),
  "prompts-too-easy": () => train({ rewards: [own("always")] }),
  "prompts-too-hard": () => train({ rewards: ["exact"] }),
  "reward-constant": () => train({ rewards: [own("half")] }),
  "refills-exhausted": () =>
    train({
      steps: 2,
      rewards: [own("seldom")],
      batch: { prompts: 8, replies: 4, refills: 1 },
    }),
  // It evaluates often, so as to see the fall however soon the reward takes off.
  "held-out-falling": () =>
    train(
      {
        steps: 16,
        batch: { prompts: 8, replies: 12 },
        eval: { every: 1 },
        rewards: [own("few-letters", { weight: 0.01 }), own("letters")],
      },
      { heldOut: rows(48) },
    ),
  "length-growing": () =>
    train({
      steps: 66,
      batch: { prompts: 4, replies: 8 },
      rewards: [
        { type: "exact", weight: 0 },
        { type: "length", min: 16, fade: 16 },
      ],
      sampling: { maxTokens: 16, stopIds: range(64).map((i) => 4 * i) },
      // Steps are the rule's observations, so the growth is slow and long.
      optimizer: { learningRate: 0.002 },
    }),
  "reward-falling": () =>
    inOrder(12, (step) => (step <= 6 ? HIGH : LOW), {
      optimizer: { learningRate: 1e-9 },
    }),
  // Its noise is that of rows that take turns, so no chance can pass for a gain.
  "reward-stalled": () =>
    train(
      {
        steps: 120,
        data: { train: "rows.jsonl", shuffle: false },
        rewards: [own("by-row")],
        batch: { prompts: 1, replies: 4 },
        optimizer: { learningRate: 1e-9 },
      },
      { train: rows(2).map((one, i) => ({ ...one, columns: [HIGH, LOW][i] })) },
    ),
  // Its reward takes five times as long as the last update, on any machine.
  "learner-waiting"() {
    let updating = 0.1;
    return train(
      {},
      {
        trainsOn: apart,
        watch({ type, metrics }) {
          if (type === "step")
            updating = metrics.updateSeconds - metrics.compileSeconds;
        },
        grader: {
          grade: (...call) =>
            sleep(5000 * updating).then(() => grader.grade(...call)),
        },
      },
    );
  },
  // No update ends before every group that may be sampled ahead has been graded.
  "workers-waiting"() {
    let [taken, graded] = [0, 0];
    const allIn = () => graded >= 8 * Math.min(taken + 3, 6);
    return train(
      {
        steps: 6,
        rollouts: { maxStaleness: 2 },
        batch: { prompts: 8, replies: 4, passes: 8 },
        optimizer: { learningRate: 1e-5 },
      },
      {
        trainsOn: apart,
        watch({ type }) {
          if (type === "step") taken++;
        },
        grader: {
          grade: (...call) => grader.grade(...call).finally(() => graded++),
        },
        backward: (_, inner) =>
          vi
            .waitUntil(allIn, 120_000)
            .then(() => sleep(20))
            .then(() => inner()),
      },
    );
  },
};

it.each(CODES)("%s is the first thing that its job is told", async (code) => {
  const { job, summary, findings, lines } = await JOBS[code]();
  expect(findings[0]).toMatchObject({ code, until: null });
  const { problem, evidence, changes } = findings[0];
  expect(JSON.stringify([problem, evidence, changes])).not.toMatch(
    /NaN|undefined|\$/,
  );
  expect(changes.some(({ setting }) => setting !== null)).toBe(true);
  expect(summary.diagnosis.findings.map((one) => one.code)).toContain(code);
  // Whoever reads the logs later comes to what the learner did.
  expect(diagnose(job, lines("metrics"), lines("evals"))).toEqual(
    summary.diagnosis,
  );
});

it("blames staleness for a gap when the groups are stale", async () => {
  const { findings } = await train({
    rollouts: { maxStaleness: 3 },
    optimizer: { learningRate: 0.05 },
  });
  expect(findings[0].code).toBe("sampler-mismatch");
  expect(findings[0].changes[0].setting).toBe("rollouts.maxStaleness");
});

it("warns of nothing in a job that learns its task to the end", async () => {
  const { steps, findings } = await train({
    steps: 24,
    batch: { prompts: 8, replies: 12 },
    loss: { beta: 0.01 },
  });
  expect(steps[0].accuracy).toBeLessThan(0.1);
  expect(steps.at(-1).accuracy).toBeGreaterThan(0.9);
  expect(findings.filter(({ severity }) => severity !== "note")).toEqual([]);
});

it("remembers its findings when it is resumed", async () => {
  const rewards = [own("half")];
  const { folder } = await train({ rewards });
  const { findings, summary } = await train({ rewards, steps: 6 }, { folder });
  expect(findings).toMatchObject([{ code: "reward-constant", since: 3 }]);
  expect(summary.diagnosis.findings[0].evidence).toContain("48 groups");
});
