/**
 * Features in combination, on a tiny model. `npm run test:pairs` runs rows that hold
 * every pair of values. `npm test` runs two, in one process on the engine.
 */

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { JOB } from "../end-to-end/workspace.ts";
import { readCheckpoint, readLora } from "../servers/stand-ins/model.ts";
import { AXES, PAIRS, PROMPTS, REFUSALS, tested } from "./features.ts";
import { allPairs, coveringRows, holds } from "./pairwise.ts";
import { home, run, standIns } from "./transports.ts";

const SEED = 0;
const WHOLE = process.env.MODE === "whole";

const refusalOf = (row) => REFUSALS.find(({ pair }) => holds(row, pair));
const ROWS = coveringRows(AXES, PAIRS, tested, SEED);

/** Without what takes more processes, which has tests of its own. */
const CHEAP = {
  sampler: ["engine"],
  transport: ["memory"],
  resume: ["unbroken"],
};
/** Opposite ends of the options that change the engine's work most. */
const FEW = coveringRows(
  { ...AXES, ...CHEAP, stages: ["GRPO", "SFT then GRPO"] },
  [
    { trained: "LoRA", base: "4-bit base", staleness: "stale", kl: "no KL" },
    {
      trained: "all weights",
      base: "plain base",
      staleness: "synchronous",
      kl: "KL",
    },
  ],
  tested,
  SEED,
);

const named = (rows) =>
  rows.map((row) => [Object.values(tested(row)).join(", "), row]);
const column = (lines, key) => lines.map((line) => line[key]);
const fromOne = (count) => range(count).map((index) => index + 1);

test("every pair is in a row that trains, or is itself refused", () => {
  const training = ROWS.filter((row) => !refusalOf(row));
  const withGrpo = training.filter(({ stages }) => stages !== "SFT alone");
  const ofGrpo = ["loss", "staleness", "kl", "updates"];
  const missing = allPairs(AXES).filter((pair) => {
    const needsGrpo = ofGrpo.some((axis) => axis in pair);
    if (needsGrpo && pair.stages === "SFT alone") return false;
    return !(needsGrpo ? withGrpo : training).some((row) => holds(row, pair));
  });
  expect(new Set(missing)).toEqual(new Set(column(REFUSALS, "pair")));
  expect(AXES.loss).toEqual(expect.arrayContaining(["dapo", "vespo"]));
  expect(AXES.optimizer).toEqual(expect.arrayContaining(["adamw", "muon"]));
});

/** Mean nats a token between the sampler and the learner, on the same weights. */
const ROUNDING = { bf16: 0.05, float32: 0.01 };

const BASE = readCheckpoint(JOB.model);

function weightsIn(folder, { lora }) {
  return (lora ? readLora : readCheckpoint)(home.path(folder));
}

function expectMovedWeights(folder, job) {
  const saved = readdirSync(home.path(folder, "checkpoints")).map((name) =>
    weightsIn(`${folder}/checkpoints/${name}`, job),
  );
  const digests = new Set(column(saved, "digest"));
  // SFT's are all of step 0, and replace each other.
  expect(digests.size).toBe(Number(job.sft !== null) + job.steps);
  const { digest, tensors } = weightsIn(`${folder}/final`, job);
  expect(digests).toContain(digest);
  for (const [name, values] of tensors) {
    expect(values.every(Number.isFinite), name).toBe(true);
    if (name.includes("lora_A")) continue;
    // An adapter's B starts at 0.
    const start = BASE.tensors.get(name);
    expect(
      values.some((x, i) => x !== (start?.[i] ?? 0)),
      name,
    ).toBe(true);
  }
}

function expectSoundSteps(folder, job, row) {
  const log = (name) => home.lines(`${folder}/${name}.jsonl`);
  const steps = log("metrics");
  expect(column(steps, "step")).toEqual(fromOne(job.steps));
  for (const step of steps) {
    // JSON writes a figure that is not finite as null.
    const figures = ["loss", "reward", "entropy", "ratioMean", "logprobGapMax"];
    if (job.loss.beta > 0) figures.push("kl");
    for (const key of figures) expect(step[key], key).toBeTypeOf("number");
    expect(step).toMatchObject({ applied: true, rewardErrors: 0 });
    expect(step.gradNorm).toBeGreaterThan(0);
    expect(step.turns).toBe(job.environment?.maxTurns);
    expect(step.updates).toBe(step.step * (job.batch.minibatchReplies ? 2 : 1));
    expect(step.stalenessMax).toBeLessThanOrEqual(job.rollouts.maxStaleness);
    if (step.stalenessMax === 0) {
      expect(step.logprobGapMean).toBeLessThan(ROUNDING[job.precision]);
    }
    const ownEngine = row.sampler === "engine" && row.transport === "memory";
    expect(step.waitSeconds === null).toBe(ownEngine);
  }
  const groups = log("groups");
  const places = range(job.steps * PROMPTS);
  expect(column(groups, "position")).toEqual(places);
  expect(column(groups, "setAside")).toEqual(places.map(() => null));
  expect(new Set(column(groups, "place")).size).toBe(places.length);
  if (row.resume !== "unbroken") {
    expect(steps.at(-1).epoch).toBeGreaterThan(steps[0].epoch);
  }
}

test.each(named(WHOLE ? ROWS.filter((row) => !refusalOf(row)) : FEW))(
  "trains with %s",
  async (_, row) => {
    const server = standIns[row.sampler];
    server?.samples.splice(0);
    const { job, folder, refusal } = await run(row);
    expect(refusal).toBeNull();

    expectMovedWeights(folder, job);
    if (job.steps > 0) expectSoundSteps(folder, job, row);
    if (job.sft) {
      const lines = home.lines(`${folder}/sft.jsonl`);
      expect(column(lines, "step")).toEqual(fromOne(job.sft.steps));
      for (const { loss } of lines) expect(loss).toBeGreaterThan(0);
    }
    // Before, and after each stage.
    const stages = Number(job.sft !== null) + Number(job.steps > 0);
    expect(home.lines(`${folder}/evals.jsonl`)).toMatchObject(
      Array(1 + stages).fill({ prompts: 2, reward: expect.any(Number) }),
    );
    if (server) {
      const last = `-v${(job.sft?.steps ?? 0) + job.steps}`;
      expect(column(server.samples.at(-1).weights, "folder")).toEqual([
        expect.stringMatching(`${last}$`),
      ]);
      expect(server.adapters).toEqual([]);
    }

    const repeatable = { sampler: "engine", transport: "memory" };
    const synchronous = job.rollouts.maxStaleness === 0;
    if (holds(row, repeatable) && synchronous && row.resume !== "unbroken") {
      const whole = await run({ ...row, resume: "unbroken" });
      expect(weightsIn(`${folder}/final`, job).digest).toBe(
        weightsIn(`${whole.folder}/final`, job).digest,
      );
    }
  },
);

const refused = ROWS.filter(refusalOf).flatMap((row) =>
  (WHOLE ? AXES : CHEAP).transport.map((transport) => ({ ...row, transport })),
);

// The pools' own tests have the check before step 1.
test.each(
  refused
    .filter((row) => WHOLE || refusalOf(row) === REFUSALS[0])
    .map((row) => [
      Object.values(tested(row)).join(" with "),
      row.transport,
      row,
    ]),
)("refuses %s over %s", async (_, __, row) => {
  const { folder, refusal } = await run({ ...row, resume: "unbroken" });
  expect(refusal).toMatch(refusalOf(row).reason);
  expect(folder !== null && home.exists(`${folder}/checkpoints`)).toBe(false);
});
