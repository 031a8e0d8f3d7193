/** Every release must open and resume what format 1 stored. */

import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import { readFiles } from "../fuzz/cases.ts";
import { scratch } from "../setup/scratch.ts";
import { FORMAT_1, MODEL, productIn } from "./format-1.ts";

const [JOB] = fs.readdirSync(join(FORMAT_1, "store/jobs"));
const JOB_RUN = `store/jobs/${JOB}/run`;
const LOGS = ["metrics", "groups", "evals", "samples"];

function copy() {
  const folder = scratch();
  fs.cpSync(FORMAT_1, folder, { recursive: true });
  return { folder, ...productIn(folder) };
}

const read = (...path) => fs.readFileSync(join(...path), "utf8");
const linesOf = (...path) =>
  read(...path)
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

function tensorsOf(...path) {
  const file = openSafetensors(join(...path));
  const values = file.names
    .toSorted()
    .flatMap((name) => [
      ...new Float32Array(Uint8Array.from(file.readBytes(name).bytes).buffer),
    ]);
  file.close();
  return { values, updates: Number(file.metadata.updates) };
}

const lastCheckpoint = (...run) =>
  join(
    ...run,
    "checkpoints",
    fs
      .readdirSync(join(...run, "checkpoints"))
      .sort()
      .at(-1),
  );

const SET_ASIDE =
  /step-000003 is damaged and was set aside: optimizer.safetensors does not match.*from step 2\./s;

function addDamagedCheckpoint(run, damage) {
  const folder = join(run, "checkpoints/step-000003");
  fs.cpSync(lastCheckpoint(run), folder, { recursive: true });
  const file = join(folder, "optimizer.safetensors");
  fs.writeFileSync(file, damage(fs.readFileSync(file)));
}

/** Steps 3 and 4 follow from the stored logs, weights, optimiser and data position. */
function expectTwoMoreSteps(folder, run) {
  for (const log of LOGS) {
    const stored = read(FORMAT_1, run, `${log}.jsonl`);
    expect(read(folder, run, `${log}.jsonl`).slice(0, stored.length)).toBe(
      stored,
    );
  }
  const metrics = linesOf(folder, run, "metrics.jsonl");
  expect(metrics.map(({ step, epoch }) => [step, epoch])).toEqual([
    [1, 1],
    [2, 1],
    [3, 2],
    [4, 2],
  ]);
  const groups = linesOf(folder, run, "groups.jsonl");
  expect(groups.map(({ position }) => position)).toEqual(range(8));
  expect(new Set(groups.map(({ place }) => place)).size).toBe(8);

  const [before, after] = [FORMAT_1, folder].map((root) => ({
    ...tensorsOf(lastCheckpoint(root, run), "adapter_model.safetensors"),
    updates: tensorsOf(lastCheckpoint(root, run), "optimizer.safetensors")
      .updates,
  }));
  expect(after.updates).toBe(before.updates + 2);
  // Adam moves a weight by about its rate, 0.001, in an update.
  const moves = after.values.map((value, i) =>
    Math.abs(value - before.values[i]),
  );
  expect(Math.max(...moves)).toBeGreaterThan(1e-4);
  expect(Math.max(...moves)).toBeLessThan(2.5e-3);
}

test("the files name no folder of the machine that made them", () => {
  const naming = Object.entries(readFiles(FORMAT_1)).filter(([, bytes]) =>
    /["\s]\/(tmp|home|root|var|work|Users)\//.test(bytes.toString("latin1")),
  );
  expect(naming.map(([name]) => name)).toEqual([]);
});

test("a run is reported and exported", async () => {
  const { folder, cohort } = copy();
  await cohort("report", "run", JOB_RUN, "--out", "report");
  const table = read(folder, "report/metrics.csv");
  for (const run of ["run", JOB_RUN]) {
    const lines = linesOf(FORMAT_1, run, "metrics.jsonl");
    for (const { gradNorm } of lines) expect(table).toContain(`,${gradNorm},`);
  }
  await cohort("export", "run", "--format", "peft", "--out", "peft");
  const weights = "adapter_model.safetensors";
  expect(tensorsOf(folder, "peft", weights).values).toEqual(
    tensorsOf(FORMAT_1, "run/final", weights).values,
  );
  expect(read(folder, "peft/README.md")).toContain(MODEL);
});

test("a run is resumed, from before a checkpoint that was cut short", async () => {
  const { folder, cohort } = copy();
  addDamagedCheckpoint(join(folder, "run"), (bytes) => bytes.subarray(0, -1));
  const command = "train job.json --out run --resume --set steps=4 --json";
  const { stderr, stdout } = await cohort(...command.split(" "));
  expect(stderr).toMatch(SET_ASIDE);
  const { accuracyBefore } = JSON.parse(read(FORMAT_1, "run/summary.json"));
  expect(JSON.parse(stdout)).toMatchObject({ steps: 4, accuracyBefore });
  expectTwoMoreSteps(folder, "run");
});

test("a store is served, and its paused job is resumed from before an altered checkpoint", async () => {
  const { folder, serving } = copy();
  addDamagedCheckpoint(join(folder, JOB_RUN), (bytes) =>
    bytes.with(-2, bytes.at(-2) ^ 1),
  );
  await serving(async (client) => {
    expect(await all(client.listJobs())).toMatchObject([
      { id: JOB, model: MODEL, state: "paused", step: 2, steps: 4, epoch: 1 },
    ]);
    expect(await all(client.listDatasets())).toHaveLength(3);
    const stored = (log) => linesOf(FORMAT_1, JOB_RUN, `${log}.jsonl`);
    expect(await all(client.listMetrics(JOB))).toEqual(stored("metrics"));
    expect(await all(client.listSamples(JOB))).toEqual(stored("samples"));

    await client.resume(JOB);
    const events = await all(client.events(JOB));
    const of = (wanted) => events.filter(({ type }) => type === wanted);
    expect(of("step").map(({ metrics }) => metrics.step)).toEqual([1, 2, 3, 4]);
    const notices = of("notice").map(({ message }) => message);
    expect(notices.join()).toMatch(SET_ASIDE);
    expect(notices.join()).not.toMatch(/cannot be read/);
    expect(await client.getJob(JOB)).toMatchObject({
      state: "succeeded",
      summary: { steps: 4, sft: { steps: stored("sft").length } },
    });
  });
  expectTwoMoreSteps(folder, JOB_RUN);
});
