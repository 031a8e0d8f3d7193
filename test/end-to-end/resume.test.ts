import { appendFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import {
  allGone,
  descendants,
  engineOf,
  isAlive,
  workspace,
} from "./workspace.ts";

const { cohort, start, json, lines, read, write, exists, path, weights } =
  workspace();
// A low rate keeps groups from going flat, so that every step moves the weights.
const TRAIN = ["train", "job.json", "--set", "optimizer.learningRate=0.001"];
const into = (run, ...more) => [...TRAIN, "--out", run, ...more];

/** All that a run left, but for its timings, its memory and the number of its starts. */
function resultsOf(run) {
  const untimed = (log) =>
    lines(`${run}/${log}.jsonl`).map((line) =>
      Object.entries(line).filter(([key]) => !/second|memory|epoch/i.test(key)),
    );
  return {
    weights: weights(run),
    metrics: untimed("metrics"),
    groups: untimed("groups"),
    evals: untimed("evals"),
    samples: read(`${run}/samples.jsonl`),
  };
}

let whole: ReturnType<typeof resultsOf>;
beforeAll(async () => {
  await json(...into("whole"));
  whole = resultsOf("whole");
});

it("ends bit for bit the same after SIGKILL at any stage", async () => {
  const args = into("killed", "--resume", "--set", "checkpoint.every=3");
  // In set-up, before a checkpoint, during one, between two, and at the end.
  const moments = [
    /Loading/,
    /step {2}1\//,
    /step {2}3\//,
    /step {2}7\//,
    /step 10\//,
  ];
  for (const moment of moments) {
    const run = start(...args);
    await run.says(moment);
    const children = descendants(run.pid);
    process.kill(run.pid, "SIGKILL");
    await run.ended;
    await allGone(children);
  }
  appendFileSync(path("killed/metrics.jsonl"), '{"step":11,"rew');
  const { code, stderr } = await cohort(...args);
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/from step (9|10)/),
  ]);
  expect(resultsOf("killed")).toEqual(whole);
});

it("saves at Ctrl-C and at SIGTERM, without waiting for the step in hand", async () => {
  for (const [signal, exitCode] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ]) {
    const run = start(...TRAIN, "--set", "seed=0", "--resume");
    await run.says(/tokens\/s/);
    write("stall", "");
    await vi.waitUntil(() => exists("stalled"), { timeout: 60_000 });
    const children = descendants(run.pid);
    expect(children.length).toBeGreaterThanOrEqual(2);
    // A terminal signals the whole group, and npm adds a copy.
    process.kill(-run.pid, signal);
    await sleep(5);
    process.kill(-run.pid, signal);
    const { code, stderr } = await run.ended;
    await allGone(children);
    for (const name of ["stall", "stalled"]) rmSync(path(name));

    const [, step, folder] =
      /Step (\d+) is saved.*--out (\S+) --resume\n$/s.exec(stderr);
    expect(code).toBe(exitCode);
    expect(lines(`${folder}/metrics.jsonl`)).toHaveLength(Number(step));
    expect(exists(`${folder}/checkpoints/step-${step.padStart(6, "0")}`)).toBe(
      true,
    );
  }
  const { stderr } = await cohort(...TRAIN, "--resume");
  const [, folder] = /Resuming \S+\/(runs\/job-\S+) from step/.exec(stderr);
  expect(resultsOf(folder)).toEqual(whole);
});

it("refuses a second process, and lets a second Ctrl-C out of a hung save", async () => {
  const run = start(...into("busy", "--set", "steps=100000"));
  await run.says(/tokens\/s/);
  const children = descendants(run.pid);
  const frozen = engineOf(run.pid);
  process.kill(frozen, "SIGSTOP");
  onTestFinished(() => {
    for (const child of children.filter(isAlive))
      process.kill(child, "SIGKILL");
  });

  expect(await cohort(...into("busy", "--resume"))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another process"),
  });
  process.kill(run.pid, "SIGINT");
  await run.says(/Stopping/);
  await sleep(1000);
  expect(isAlive(run.pid)).toBe(true);
  process.kill(run.pid, "SIGINT");
  expect((await run.ended).code).toBe(130);
  process.kill(frozen, "SIGCONT");
  await allGone(children);
});

it("exits with 1, and says how to go on, when the engine dies", async () => {
  const args = ["--set", "steps=100000", "--set", "checkpoint.every=1"];
  const run = start(...into("orphan", ...args));
  await run.says(/step +2\//);
  process.kill(engineOf(run.pid), "SIGKILL");
  const { code, stderr } = await run.ended;
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /error: .*engine's process was killed.*--out orphan --resume/s,
  );
});

it("trains a finished run further, as if it had been longer", async () => {
  await json(...into("longer", "--set", "steps=4"));
  expect((await json(...into("longer", "--resume"))).steps).toBe(10);
  expect(weights("longer")).toBe(whole.weights);
  // The first sitting took itself to be nearer the end.
  const unplanned = ({ metrics }) =>
    metrics.map((line) => line.filter(([key]) => key !== "stepsLeft"));
  expect(unplanned(resultsOf("longer"))).toEqual(unplanned(whole));
  expect(lines("longer/evals.jsonl").map(({ step }) => step)).toEqual([
    0, 4, 10,
  ]);
});

it("refuses to resume with another job or other data", async () => {
  const seeded = await cohort(...into("whole", "--resume", "--set", "seed=1"));
  expect(seeded.code).toBe(2);
  expect(seeded.stderr).toContain("seed was 0, and is now 1");

  write("other.jsonl", read("rows.jsonl").replace("3 + 1", "1 + 3"));
  const edited = await cohort(
    ...into("whole", "--resume", "--set", "data.train=other.jsonl"),
  );
  expect(edited.code).toBe(2);
  expect(edited.stderr).toContain("rows of data.train");
  expect(resultsOf("whole")).toEqual(whole);
});
