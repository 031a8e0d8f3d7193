import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { FencedError } from "../../lib/errors.ts";
import { draftBest } from "../../lib/runs/best.ts";
import {
  checkpointDamage,
  hashNewestCheckpoint,
  newestCheckpoint,
} from "../../lib/runs/checkpoints.ts";
import { writeChecksums } from "../../lib/runs/checksums.ts";
import { claimFolder } from "../../lib/runs/claim.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { latestRunFolder, newRunFolder } from "../../lib/runs/naming.ts";
import { newestWeights } from "../../lib/runs/results.ts";
import * as runs from "./run.ts";
import { jobWith, pinned, snapshotAt } from "./run.ts";

const home = process.cwd();
let folder: string;
beforeEach(() => {
  process.chdir(fs.mkdtempSync(join(tmpdir(), "cohort-runs-")));
  folder = join(process.cwd(), "run");
});
afterEach(() => {
  const scratch = process.cwd();
  process.chdir(home);
  fs.rmSync(scratch, { recursive: true });
});

const begin = (job = jobWith(), where = folder) => runs.begin(where, job);
const trainTo = (last) => runs.trainTo(folder, last);
const saved = (step, file = "") =>
  join(folder, "checkpoints", `step-00000${step}`, file);
const metrics = () => fs.readFileSync(join(folder, "metrics.jsonl"), "utf8");

describe("claiming a folder", () => {
  it.each([false, true])("spares other files, with resume %s", (resume) => {
    fs.mkdirSync(folder);
    fs.writeFileSync(join(folder, "notes.txt"), "mine");
    for (const path of [folder, join(folder, "notes.txt")]) {
      expect(() => claimFolder(path, jobWith(), resume)).toThrow("exists");
    }
    expect(fs.readdirSync(folder)).toEqual(["notes.txt"]);
  });

  it("refuses a run unless it is to be resumed", () => {
    begin();
    expect(() => claimFolder(folder, jobWith(), false)).toThrow("--resume");
    const claim = claimFolder(folder, jobWith(), true);
    claim.release();
    expect(claim.record).toEqual({ job: jobWith(), pinned });
  });

  it("refuses a second holder, and leaves nothing of an unused claim", () => {
    const claim = claimFolder(folder, jobWith(), false);
    expect(() => claimFolder(folder, jobWith(), true)).toThrow(
      "Another process",
    );
    claim.release();
    expect(fs.existsSync(folder)).toBe(false);
  });

  it("takes over from a process that died before it wrote the job", () => {
    fs.mkdirSync(folder);
    claimEpoch(folder).newFolder();
    claimFolder(folder, jobWith(), false).release();
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  it("spares a folder of the user's that is named epochs", () => {
    fs.mkdirSync(join(folder, "epochs/notes"), { recursive: true });
    expect(() => claimFolder(folder, jobWith(), false)).toThrow("exists");
  });

  it("leaves nothing of a new run that logged nothing", () => {
    const claim = claimFolder(folder, jobWith(), false);
    const { fence, run } = begin();
    run.discardIfEmpty();
    fence.release();
    claim.release();
    expect(fs.existsSync(folder)).toBe(false);
  });

  it("names each key that differs", () => {
    begin();
    const job = jobWith({
      steps: 19,
      optimizer: { learningRate: 0.5 },
      rewards: [{ type: "number", weight: 2 }],
    });
    expect(() => claimFolder(folder, job, true)).toThrow(
      /rewards.0.weight was 1, and is now 2\n {2}steps was 20, and is now 19\n {2}optimizer.learningRate was 0.0001, and is now 0.5\n/,
    );
  });

  it("allows more steps, other checkpoints, and a data file that moved", () => {
    begin();
    const job = jobWith({
      steps: 21,
      checkpoint: { keep: 9 },
      data: "b.jsonl",
    });
    expect(() => claimFolder(folder, job, true).release()).not.toThrow();
  });

  it("allows a model and a reward that moved, but no others in their place", () => {
    const at = (place, name = "mine.ts") =>
      jobWith({
        model: join(process.cwd(), place, "model"),
        rewards: [join(process.cwd(), place, name)],
      });
    const resume = (job) => () => claimFolder(folder, job, true).release();
    begin(at("old"));
    expect(resume(at("new"))).not.toThrow();
    expect(resume(at("new", "other.ts"))).toThrow("rewards.0.path was");
    fs.mkdirSync("old/model", { recursive: true });
    expect(resume(at("new"))).toThrow("model.name was");
  });

  it("refuses an option that it does not know, as a later version's", () => {
    begin();
    const file = join(folder, "job.json");
    const record = JSON.parse(fs.readFileSync(file, "utf8"));
    record.batch.later = 1;
    fs.writeFileSync(file, JSON.stringify(record));
    expect(() => claimFolder(folder, jobWith(), true)).toThrow(
      /batch\.later.*If a later version made it/,
    );
  });

  it("refuses a format that it does not know", () => {
    fs.mkdirSync(folder);
    fs.writeFileSync(join(folder, "job.json"), '{"format": 2}');
    expect(() => claimFolder(folder, jobWith(), true)).toThrow("format 2");
  });
});

describe("resuming", () => {
  it("restores the newest checkpoint bit for bit, in a new epoch", () => {
    trainTo(3);
    const { run, snapshot } = begin();
    expect(run.epoch).toBe(2);
    expect(snapshot).toMatchObject({ ...snapshotAt(3), epoch: 1 });
    expect(fs.readdirSync(join(folder, "checkpoints"))).toEqual([
      "step-000002",
      "step-000003",
    ]);
    execFileSync("sha256sum", ["--check", "SHA256SUMS"], { cwd: saved(3) });
  });

  it("cuts later steps and a torn line from the logs", () => {
    trainTo(1).append({ metrics: [{ step: 2 }] });
    fs.appendFileSync(join(folder, "metrics.jsonl"), '{"step":3,"rew');
    begin();
    expect(metrics()).toBe('{"step":1}\n');
  });

  it("keeps the whole lines of a log that was shortened, and says so", () => {
    trainTo(2);
    fs.truncateSync(join(folder, "metrics.jsonl"), 15);
    expect(begin().notices.join()).toContain("metrics.jsonl has lost lines");
    expect(metrics()).toBe('{"step":1}\n');
  });

  it("logs no step twice after a line was removed by hand", () => {
    trainTo(2).append({ metrics: [{ step: 3 }] });
    fs.writeFileSync(join(folder, "metrics.jsonl"), '{"step":2}\n{"step":3}\n');
    expect(begin().notices.join()).toContain("metrics.jsonl has lost lines");
    expect(metrics()).toBe('{"step":2}\n');
  });

  it("starts again without a checkpoint", () => {
    begin().run.append({ metrics: [{ step: 1 }] });
    const { snapshot, notices } = begin();
    expect([snapshot, metrics()]).toEqual([null, ""]);
    expect(notices.join()).toContain("starts again");
  });

  const flipBit = (file) => {
    const bytes = fs.readFileSync(file);
    bytes[bytes.length - 5] ^= 1;
    fs.writeFileSync(file, bytes);
  };
  it.each([
    ["adapter_model.safetensors", flipBit],
    ["optimizer.safetensors", (file) => fs.truncateSync(file, 100)],
    ["state.json", flipBit],
    ["adapter_config.json", fs.rmSync],
    ["SHA256SUMS", (file) => fs.truncateSync(file, 0)],
  ])("falls back a checkpoint when %s is damaged", (name, damage) => {
    trainTo(2);
    damage(saved(2, name));
    const { snapshot, notices } = begin();
    expect(snapshot).toMatchObject(snapshotAt(1));
    expect(notices[0]).toContain("step-000002 is damaged");
    expect(metrics()).toBe('{"step":1}\n');
  });

  it("finds any byte of any file changed, and any file cut short anywhere", () => {
    trainTo(2);
    const missed = [];
    for (const name of fs.readdirSync(saved(2))) {
      const whole = fs.readFileSync(saved(2, name));
      // A checksum treats all bytes alike. Its own list is what must be parsed.
      const stride = name === "SHA256SUMS" ? 1 : 211;
      for (let at = whole.length - 1; at >= 0; at -= stride) {
        const changed = whole.with(at, whole[at] ^ (1 << (at % 8)));
        for (const bytes of [whole.subarray(0, at), changed]) {
          fs.writeFileSync(saved(2, name), bytes);
          if (checkpointDamage(saved(2)) === null) missed.push([name, at]);
        }
      }
      fs.writeFileSync(saved(2, name), whole);
    }
    expect(missed).toEqual([]);
    expect(newestCheckpoint(folder, null)).toBe(saved(2));
  });

  it("finds any line gone from the list of checksums", () => {
    trainTo(2);
    const list = saved(2, "SHA256SUMS");
    const lines = fs.readFileSync(list, "utf8").split(/(?<=\n)/);
    expect(lines).toHaveLength(4);
    for (const line of lines) {
      fs.writeFileSync(list, lines.filter((one) => one !== line).join(""));
      const said = [];
      newestCheckpoint(folder, (_, damage) => said.push(damage));
      expect(said).toEqual([`SHA256SUMS does not list ${line.slice(66, -1)}`]);
    }
  });

  it("refuses a whole checkpoint of a later format, and leaves it", () => {
    trainTo(2);
    fs.writeFileSync(saved(2, "state.json"), '{"format": 2}');
    fs.rmSync(saved(2, "SHA256SUMS"));
    writeChecksums(saved(2));
    expect(() => begin()).toThrow("state.json is of format 2");
    expect(fs.existsSync(saved(2))).toBe(true);
  });

  it("takes the last save of a step, and keeps only that one", () => {
    const run = trainTo(2);
    for (let save = 2; save < 10; save++) run.save(snapshotAt(2));
    run.save(snapshotAt(2, true));
    expect(begin().snapshot).toMatchObject(snapshotAt(2, true));
    expect(fs.readdirSync(join(folder, "checkpoints"))).toEqual([
      "step-000001",
      "step-000002-10",
    ]);
  });

  it("drops a torn line of any length from a shortened log", () => {
    const run = trainTo(1);
    run.append({ metrics: [{ step: 2, long: "x".repeat(200_000) }] });
    run.save(snapshotAt(2));
    fs.truncateSync(join(folder, "metrics.jsonl"), 150_000);
    begin();
    expect(metrics()).toBe('{"step":1}\n');
  });

  it("does not start a finished run again", () => {
    trainTo(1).finishAt(1);
    fs.rmSync(join(folder, "checkpoints"), { recursive: true });
    expect(() => begin()).toThrow("would replace its results");
    expect(metrics()).toBe('{"step":1}\n');
  });
});

describe("the best checkpoint", () => {
  const job = jobWith({
    data: { train: "rows.jsonl", eval: "rows.jsonl" },
    checkpoint: { best: true },
  });
  const names = () => fs.readdirSync(join(folder, "checkpoints"));

  it("outlasts newer ones and a resume, until there is a better", async () => {
    const { run } = begin();
    for (const step of [1, 2, 3, 4])
      run.save(snapshotAt(step), { best: step === 1 });
    const next = begin(job).run;
    next.save(snapshotAt(5));
    expect(names()).toEqual(["step-000001", "step-000004", "step-000005"]);
    const best = await draftBest(next, null);
    expect(runs.treeOf(best.folder)).toEqual({
      "adapter_config.json": expect.any(String),
      "adapter_model.safetensors": runs.treeOf(saved(1))[
        "adapter_model.safetensors"
      ],
    });
    next.save(snapshotAt(6), { best: true });
    expect(names()).toEqual(["step-000005", "step-000006"]);
  });

  it("is reported, and no reason to fail, if it has been deleted", async () => {
    const { run } = begin();
    run.save(snapshotAt(1), { best: true });
    fs.rmSync(saved(1), { recursive: true });
    const notices = [];
    expect(await draftBest(run, (text) => notices.push(text))).toBeUndefined();
    expect(notices.join()).toContain("had the best evaluation");
  });
});

describe("large checkpoints", () => {
  it("are fenced while they are being written", async () => {
    const run = trainTo(1);
    let tree = null;
    const writing = run.draft(async (draft) => {
      await fs.promises.writeFile(join(draft, "first"), "");
      begin();
      tree = runs.treeOf(folder);
      await fs.promises.writeFile(join(draft, "second"), "");
    });
    await expect(writing).rejects.toThrow(FencedError);
    expect(runs.treeOf(folder)).toEqual(tree);
  });

  it("leave no bytes behind when they fail or are pruned", async () => {
    const run = trainTo(4);
    const failing = run.draft(async (draft) => {
      runs.writeTensors(draft, snapshotAt(5));
      throw new Error("No engine.");
    });
    await expect(failing).rejects.toThrow("No engine.");
    const left = Object.keys(runs.treeOf(join(folder, "epochs")));
    expect(left.filter((name) => name.endsWith(".safetensors"))).toEqual([]);
  });

  it("are judged by checksums that were taken ahead", async () => {
    trainTo(2);
    const whole = await hashNewestCheckpoint(folder);
    expect(newestCheckpoint(folder, null, whole)).toBe(saved(2));
    fs.appendFileSync(saved(2, "adapter_model.safetensors"), " ");
    const hashed = await hashNewestCheckpoint(folder);
    expect(newestCheckpoint(folder, () => {}, hashed)).toBe(saved(1));
  });
});

it("offers a run's final adapter, or else its newest checkpoint's", () => {
  const run = trainTo(2);
  const notices = [];
  const newest = () => newestWeights(folder, (text) => notices.push(text));
  expect(newest()).toBe(saved(2));
  run.finishAt(2);
  expect(newest()).toBe(join(folder, "final"));
  expect(notices).toEqual([expect.stringContaining("has not finished")]);
});

it("names runs by time, and finds the latest of the same job", () => {
  const time = Date.UTC(2030, 0, 2, 3, 4, 5);
  const folders = [0, 0, 1].map((seed) => {
    const where = newRunFolder("sums", time);
    begin(jobWith({ seed }), where);
    return where;
  });
  begin(jobWith(), newRunFolder("sums-hard", time + 9000));
  expect(basename(folders[0])).toBe("sums-20300102-030405");
  expect(latestRunFolder("sums", jobWith({ seed: 0 }))).toBe(folders[1]);
  expect(latestRunFolder("sums", jobWith({ seed: 7 }))).toBe(folders[2]);
  expect(latestRunFolder("other", jobWith())).toBeNull();
});
