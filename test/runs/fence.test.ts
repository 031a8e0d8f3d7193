import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { FencedError, OutageError } from "../../lib/errors.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { fail, interposed } from "./interpose.ts";
import {
  begin,
  expectedLogs,
  logsIn,
  snapshotAt,
  stepLines,
  trainTo,
  treeOf,
} from "./run.ts";

let folder: string;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), "cohort-fence-"));
});
afterEach(() => fs.rmSync(folder, { recursive: true, force: true }));

/** Fails the calls of that name, after `skip` of them. */
function failing(code, wanted, skip = 0) {
  let calls = 0;
  return (name, args) => {
    if (name === wanted && calls++ >= skip) fail(code, name, args);
  };
}

describe("an epoch", () => {
  it("is the lease's, or else the next", () => {
    const epochs = [undefined, 9, undefined].map((epoch) => {
      const fence = claimEpoch(folder, epoch);
      fence.release();
      return String(fence.epoch);
    });
    expect(epochs).toEqual(["1", "9", "10"]);
    expect(fs.readdirSync(join(folder, "epochs"))).toEqual(epochs.sort());
  });

  it.each([2, 3])("%i is refused after 3, which writes on", (epoch) => {
    const fence = claimEpoch(folder, 3);
    expect(() => claimEpoch(folder, epoch)).toThrow(FencedError);
    fence.guard(() => fence.putJson("proof.json", 3));
    expect(treeOf(folder)["proof.json"]).toBe("3\n");
  });

  it("is not shared by two who chose the same next one", () => {
    let rival = null;
    const overtake = (name) => {
      if (name === "writeFileSync") rival ??= claimEpoch(folder);
    };
    const fence = interposed(overtake, () => claimEpoch(folder));
    expect([rival.epoch, fence.epoch]).toEqual([1, 2]);
  });

  it("does not bring back a deleted run, or write to one made in its place", () => {
    const run = trainTo(folder, 1);
    fs.rmSync(folder, { recursive: true });
    expect(() => claimEpoch(folder, 2)).toThrow(FencedError);
    expect(() => run.finishAt(1)).toThrow(FencedError);
    expect(fs.existsSync(folder)).toBe(false);

    expect(begin(folder).run.epoch).toBe(run.epoch);
    const tree = treeOf(folder);
    expect(() => run.append(stepLines(2))).toThrow(FencedError);
    expect(() => run.save(snapshotAt(2))).toThrow(FencedError);
    expect(treeOf(folder)).toEqual(tree);
  });
});

describe("a failing disk", () => {
  it("leaves no part of a step in the logs, which go on when it mends", () => {
    const run = trainTo(folder, 1);
    const append = () => run.append(stepLines(2));
    expect(() => interposed(failing("ENOSPC", "writeSync", 2), append)).toThrow(
      new OutageError(`Cannot write to ${folder} (ENOSPC: writeSync).`),
    );
    expect(logsIn(folder)).toEqual(expectedLogs({ step: 1 }));
    append();
    run.save(snapshotAt(2));
    begin(folder);
    expect(logsIn(folder)).toEqual(expectedLogs({ step: 2 }));
  });

  it("commits no log after a flush of it has failed", () => {
    const run = trainTo(folder, 1);
    run.append(stepLines(2));
    const draft = run.filled(snapshotAt(2));
    const save = () => run.checkpoint({ step: 2 }, draft);
    expect(() => interposed(failing("EIO", "fsyncSync"), save)).toThrow("EIO");
    expect(save).toThrow("EIO");
    expect(begin(folder).snapshot.state.step).toBe(1);
  });

  it.each(["readSync", "readdirSync", "copyFileSync"])(
    "does not lose a checkpoint when %s fails for a while",
    (name) => {
      const run = trainTo(folder, 2);
      const resume = () => run.begin(() => {});
      expect(() => interposed(failing("EIO", name), resume)).toThrow(
        OutageError,
      );
      expect(begin(folder).snapshot.state.step).toBe(2);
    },
  );
});

it("runs on a file system that has no hard links", () => {
  interposed(failing("EPERM", "linkSync"), () => {
    trainTo(folder, 2).append(stepLines(3));
    begin(folder);
  });
  expect(logsIn(folder)).toEqual(expectedLogs({ step: 2 }));
});
