import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { ORACLE_FOLDER } from "../oracle/reference.ts";
import {
  append,
  eventFile,
  LINES,
  newRun,
  ROWS,
  STARTED,
  sitting,
  stepLines,
  twoSittings,
} from "./run.ts";

const read = JSON.parse(
  fs.readFileSync(join(ORACLE_FOLDER, "tensorboard.json"), "utf8"),
);
const PATIENT = { timeout: 60_000 };

function run() {
  const folder = newRun();
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

test("a resumed run's file is the very one that TensorBoard's reader was given", async () => {
  const folder = run();
  await twoSittings(folder, { tensorboard: { groups: true, replies: true } });
  const bytes = fs.readFileSync(eventFile(folder));
  expect(createHash("sha256").update(bytes).digest("hex")).toBe(read.sha256);
});

test("TensorBoard's reader found each value once, at its step", () => {
  const details = [1, 2, 3].flatMap((step) => [
    ["group", step - 1, { "advantages/max": 1 }],
    ...[0, 1].map((reward) => [
      "reply",
      2 * step - 1 + reward,
      { reward, "rewardParts/number": reward, turns: 3 },
    ]),
  ]);
  const expected = {};
  for (const [section, step, values] of [...ROWS, ...details]) {
    for (const [name, value] of Object.entries(values)) {
      expected[`${section}/${name}`] ??= [];
      const point = [step, Math.fround(value), expect.any(Number)];
      expected[`${section}/${name}`].push(point);
    }
  }
  expect(read.scalars).toEqual(expected);

  const since = ([, , time]) => time - Date.parse(STARTED) / 1000;
  expect(read.scalars["train/reward"].map(since)).toEqual([8, 10, 12]);
  expect(read.scalars["eval/pass@2"].map(since)).toEqual([6, 13]);
  expect(read.text.job).toEqual([
    [0, expect.stringContaining("    seed: 1\n"), expect.any(Number)],
  ]);
});

test("a learner that has been taken over adds nothing to the file", async () => {
  const folder = run();
  let bytes = null;
  async function takeOver() {
    await vi.waitUntil(() => {
      if (!fs.existsSync(join(folder, "tensorboard"))) return false;
      bytes = fs.readFileSync(eventFile(folder));
      return bytes.includes("train/reward");
    }, PATIENT);
    claimEpoch(folder);
    append(folder, [stepLines(4)]);
  }
  const ended = await sitting(folder, { tensorboard: {} }, LINES, takeOver);
  expect(ended).toEqual({ notices: [], error: undefined });
  expect(fs.readFileSync(eventFile(folder))).toEqual(bytes);
});

test("a run that logs no line is left as it was", async () => {
  const folder = run();
  fs.rmSync(join(folder, "loggers.json"));
  await sitting(folder, { tensorboard: {} }, []);
  expect(fs.readdirSync(folder)).toEqual(["epochs"]);
});
