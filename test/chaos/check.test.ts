import fs from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { jobWith, snapshotAt, writerOf } from "../runs/run.ts";
import { scratch } from "../setup/scratch.ts";
import { checkStore } from "./check.ts";

const job = jobWith({
  data: { train: "rows.jsonl", eval: "rows.jsonl" },
  steps: 4,
  batch: { prompts: 2, replies: 2 },
  rollouts: { maxStaleness: 1 },
  checkpoint: { keep: 9 },
});

let folder: string;
let store: JobStore;
let id: string;

/** Two learners take two steps each. Place 2 is set aside, and every group lags by 1. */
beforeEach(() => {
  folder = scratch();
  store = new JobStore(folder);
  ({ id } = store.create({ team: "lab", job }).stored);
  let position = 0;
  for (const epoch of [1, 2]) {
    store.change(id, () => ({ state: "running", epoch, learner: `l${epoch}` }));
    const run = writerOf(claimEpoch(store.runFolder(id), epoch), job);
    run.begin(() => {});
    const evaluate = (step) =>
      run.append({
        evals: [{ step }],
        samples: [{ split: "eval", group: `eval-${step}` }],
      });
    if (epoch === 1) evaluate(0);
    for (const step of [2 * epoch - 1, 2 * epoch]) {
      const groups = range(step === 2 ? 3 : 2).map(() => ({
        step,
        epoch,
        group: `train-${position}`,
        place: `line ${position}`,
        version: position === 2 ? null : Math.max(0, step - 2),
        issues: position === 2 ? 3 : 1,
        setAside: position === 2 ? "It crashed." : null,
        position: position++,
      }));
      const samples = groups
        .filter(({ setAside }) => !setAside)
        .flatMap(({ group, place }) =>
          range(2).map(() => ({ step, split: "train", group, place })),
        );
      run.append({
        groups,
        samples,
        metrics: [
          {
            step,
            epoch,
            stalenessMax: Math.min(1, step - 1),
            logprobGapMax: step - 1,
          },
        ],
      });
      if (step === 4) evaluate(4);
      run.save({
        ...snapshotAt(step),
        state: { step, position, nonFiniteUpdates: 0 },
      });
    }
    if (epoch === 2)
      run.finish(
        { final: run.filled(snapshotAt(4)) },
        {
          steps: 4,
          setAsidePrompts: 1,
          rewardErrors: 0,
        },
      );
  }
  store.change(id, () => ({ state: "succeeded", learner: null }));
});

const inRun = (name) => join(store.runFolder(id), name);
const problems = (accepted = [id]) =>
  checkStore(folder, accepted).problems.map(
    ({ rule, text }) => `${rule}: ${text}`,
  );

it("passes a sound store, and counts what is in it", () => {
  expect(checkStore(folder, [id])).toEqual({
    problems: [],
    totals: {
      jobs: 1,
      steps: 4,
      epochs: 2,
      places: 9,
      setAside: 1,
      reissued: 1,
      stale: 6,
    },
  });
});

const STATE = "checkpoints/step-000002/state.json";

// biome-ignore format: one case a line
it.each([
  ["metrics.jsonl", '"step":3', '"step":2', "steps: the logged steps are 1,2,2,4"],
  ["evals.jsonl", '"step":4', '"step":0', "steps: the evaluated steps are 0,0"],
  ["summary.json", '"steps": 4', '"steps": 3', "steps: the summary has 3"],
  ["checkpoints/step-000002/optimizer.safetensors", '"updates":"2"', '"updates":"3"', "steps: step-000002 has had 3 updates"],
  [STATE, /"metrics":\d+/, '"metrics":0', "steps: step-000002 commits 0 steps"],
  [STATE, /"groups":\d+/, '"groups":7', "counted once: step-000002 commits NaN places"],
  ["final/adapter_model.safetensors", /.$/s, "!", "steps: final/ is not the last step's checkpoint"],
  ["groups.jsonl", '"position":4', '"position":3', "counted once: place 3 stands at 4"],
  ["groups.jsonl", "train-4", "train-3", "counted once: train-3 is recorded twice"],
  ["groups.jsonl", '"It crashed."', "null         ", "counted once: not every step trained on 2 groups"],
  ["summary.json", 'Prompts": 1', 'Prompts": 0', "counted once: the summary has 0 prompts set aside"],
  [STATE, '"position":5', '"position":4', "counted once: step-000002 commits 5 places"],
  ["samples.jsonl", "train-1", "train-0", "counted once: the samples have train-0 (line 1, step 1) for train-1 (line 1, step 1)"],
  ["samples.jsonl", "eval-4", "eval-0", "counted once: an evaluation has a prompt twice"],
  ["groups.jsonl", '"version":2', '"version":1', "staleness: step 4 trained on train-7 from version 1"],
  ["groups.jsonl", '"version":0', '"version":1', "staleness: step 1 trained on train-0 from version 1"],
  ["metrics.jsonl", 'GapMax":0', 'GapMax":1', "sound groups: step 1 was sampled by other weights than it says"],
  ["summary.json", 'Errors": 0', 'Errors": 1', "sound groups: a fault was taken for a reward's error"],
  ["metrics.jsonl", '4,"epoch":2', '4,"epoch":1', "one writer: the metrics go back to epoch 1"],
  ["groups.jsonl", '3,"epoch":2', '3,"epoch":1', "one writer: step 3 is of two epochs"],
  ["checkpoints/step-000004/state.json", '"epoch":2', '"epoch":1', "one writer: the checkpoints go back to epoch 1"],
  ["checkpoints/step-000003/state.json", '"epoch":2', '"epoch":1', "one writer: step-000003 is of epoch 1, and the logs around it are not"],
  ["epochs/1", /.*/s, "", "one writer: step-000001 is of epoch 1, which nobody claimed"],
  ["../history/3.jsonl", '"epoch":2', '"epoch":1', "one writer: epoch 1 had two holders"],
  ["../history/4.jsonl", "succeeded", "failed", "finishes: it is failed"],
  ["samples.jsonl", /$/, '{"step', "readable: samples ends in a torn line"],
])("fails %s with %s made %s", (name, from, to, problem) => {
  const text = fs.readFileSync(inRun(name), "latin1");
  fs.writeFileSync(inRun(name), text.replace(from, to), "latin1");
  expect(problems()).toContain(problem);
});

it("fails a checkpoint that came after the next claim, however well it fits", async () => {
  const [path, aside] = [inRun("checkpoints/step-000002"), inRun("aside")];
  const claimed = Date.parse(
    JSON.parse(fs.readFileSync(inRun("epochs/2"))).claimedAt,
  );
  await vi.waitUntil(() => {
    fs.renameSync(path, aside);
    fs.renameSync(aside, path);
    return fs.statSync(path).ctimeMs >= claimed + 1;
  }, 10_000);
  expect(problems()).toEqual([
    expect.stringMatching(
      /^one writer: epoch 1 committed step-000002 \d+ ms after epoch 2/,
    ),
  ]);
});

it("fails an accepted job that is gone, and a job that nobody was told of", () => {
  expect(problems(["job-gone"])).toEqual([
    "finishes: it is lost",
    "finishes: it was never accepted",
  ]);
});
