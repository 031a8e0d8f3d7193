/** A learner's whole life in a run folder, upset at each file-system call in turn. */

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { FencedError, OutageError } from "../../lib/errors.ts";
import { claimEpoch } from "../../lib/runs/fence.ts";
import { fail, interposed } from "./interpose.ts";
import {
  begin,
  evalLines,
  expectedLogs,
  jobWith,
  logsIn,
  snapshotAt,
  stepLines,
  trainTo,
  treeOf,
  writerOf,
} from "./run.ts";

// In memory if possible, since thousands of runs are made.
const parent = fs.existsSync("/dev/shm") ? "/dev/shm" : tmpdir();
const scratch = fs.mkdtempSync(join(parent, "cohort-fence-"));
const folder = join(scratch, "run");
afterAll(() => fs.rmSync(scratch, { recursive: true }));

// With one checkpoint kept, any window in which it is missing loses the run.
const job = jobWith({
  data: { train: "rows.jsonl", eval: "rows.jsonl" },
  checkpoint: { keep: 1, best: true },
});
const NOTHING = { step: 0, evaluated: false };
const rank = ({ step, evaluated }) => 2 * step + Number(evaluated);

/** Each gives the step that is safe, and any writer that is still alive. */
const STARTS = {
  "an empty folder": () => ({ step: 0, older: null }),
  "a finished run whose last checkpoint is damaged": () => {
    const older = trainTo(folder, 2);
    older.finishAt(2);
    fs.rmSync(join(folder, "checkpoints/step-000002/state.json"));
    return { step: 1, older };
  },
};

/** From its claim of epoch 5 to its finish. */
function lifeFrom(start) {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  const { step, older } = start();
  const found = { step, evaluated: false };
  const life = { older, fence: null, run: null, logged: null, saved: found };
  life.save = () => {
    const { step, evaluated } = life.logged;
    life.run.save(snapshotAt(step, evaluated), { best: evaluated });
    life.saved = life.logged;
  };
  const log = (lines, evaluated) => () => {
    life.run.append(lines(step + 1));
    life.logged = { step: step + 1, evaluated };
  };
  life.acts = [
    () => {
      life.fence = claimEpoch(folder, 5);
      life.run = writerOf(life.fence, job);
    },
    () => {
      life.run.begin(() => {});
      life.logged = found;
    },
    // Steps go the same way from either start.
    ...(older
      ? []
      : [log(stepLines, false), life.save, log(evalLines, true), life.save]),
    () => life.run.finishAt(step + 1),
  ];
  return life;
}

function errorOf(...acts) {
  try {
    for (const act of acts) act();
    return null;
  } catch (error) {
    return error;
  }
}

/** Calls `trial` with each number below the count of a life's calls that `counts`. */
function sweep(start, trial, counts = () => true) {
  const names = [];
  const { acts } = lifeFrom(start);
  const note = (name, args) => counts(name, args) && names.push(name);
  expect(interposed(note, () => errorOf(...acts))).toBeNull();
  expect(names).toEqual(expect.arrayContaining(["renameSync", "writeSync"]));
  for (const [index, name] of names.entries()) {
    let calls = 0;
    const isChosen = (...call) => counts(...call) && calls++ === index;
    trial(lifeFrom(start), isChosen, `call ${index}, ${name}`);
    expect(calls).toBeGreaterThan(index);
  }
}

/** The next learner finds all that was saved, with exactly its lines. */
function expectSound(run, saved, where) {
  const snapshot = run.begin(() => {});
  const state = snapshot?.state ?? NOTHING;
  expect(rank(state), where).toBeGreaterThanOrEqual(rank(saved));
  expect(logsIn(folder), where).toEqual(expectedLogs(state));
  if (!snapshot) return state;
  expect(snapshot.optimizer.updates, where).toBe(state.step);
  expect(snapshot.best !== null, where).toBe(state.evaluated);
  return state;
}

/** What the run is: all but the epoch's own file, which a late claim still makes. */
function runTree() {
  const { "epochs/5": _, ...tree } = treeOf(folder);
  return tree;
}

/** The old writer tries everything, whatever it is told. */
function expectFenced(life, error, where) {
  expect(error, where).toBeInstanceOf(FencedError);
  if (life.logged) {
    for (const act of life.acts.slice(1)) {
      expect(errorOf(act), where).toBeInstanceOf(FencedError);
    }
  }
  life.run?.discardIfEmpty();
  life.fence?.release();
}

describe.each(Object.entries(STARTS))("in %s", (_, start) => {
  it("changes nothing once a successor has begun", () => {
    sweep(start, (life, isChosen, where) => {
      let tree = null;
      const takeOver = (name) => {
        if (!isChosen(name)) return;
        const run = writerOf(claimEpoch(folder, 6), job);
        expectSound(run, life.saved, where);
        tree = runTree();
      };
      const error = interposed(takeOver, () => errorOf(...life.acts));
      expectFenced(life, error, where);
      if (life.older) {
        const late = () => life.older.save(snapshotAt(9));
        expect(errorOf(late), where).toBeInstanceOf(FencedError);
      }
      expect(runTree(), where).toEqual(tree);
    });
  });

  it("commits nothing between a successor's claim and its beginning", () => {
    const committed = () =>
      Object.entries(runTree()).filter(([name]) => !name.endsWith(".jsonl"));
    sweep(start, (life, isChosen, where) => {
      let fence = null;
      let tree = null;
      const claim = (name) => {
        if (!isChosen(name)) return;
        fence = claimEpoch(folder, 6);
        tree = committed();
      };
      const error = interposed(claim, () => errorOf(...life.acts));
      expectFenced(life, error, where);
      expect(committed(), where).toEqual(tree);
      expectSound(writerOf(fence, job), life.saved, where);
    });
  });

  it("loses nothing that was saved when it dies", () => {
    sweep(start, (life, isChosen, where) => {
      let dead = false;
      const die = (name, args) => {
        if (dead && name !== "closeSync") throw new Error("dead");
        if (!isChosen(name)) return;
        dead = true;
        fail("EKILLED", name, args);
      };
      interposed(die, () => errorOf(...life.acts));
      expectSound(writerOf(claimEpoch(folder, 6), job), life.saved, where);
      const work = fs.readdirSync(join(folder, "epochs")).join();
      expect(work.match(/\d+(?=\.work)/g), where).toEqual(["6"]);
    });
  });

  const WRITES =
    /^(open|write|writeFile|copyFile|link|mkdir|rename|truncate|fsync)Sync$/;
  const needsSpace = (name, [, flags]) => WRITES.test(name) && flags !== "r";

  it("saves only whole steps after the disk was full", () => {
    const trial = (life, isChosen, where) => {
      let full = false;
      const fill = (name, args) => {
        full ||= isChosen(name, args);
        if (full && needsSpace(name, args)) fail("ENOSPC", name, args);
      };
      const error = interposed(fill, () => errorOf(...life.acts));
      expect(error?.message, where).toContain("ENOSPC");
      // As the learner does after any failure. Here space has come back.
      const again = life.logged && errorOf(life.save);
      if (again) expect(again, where).toBeInstanceOf(OutageError);
      expect(error, where).toBeInstanceOf(OutageError);
      expectSound(begin(folder, job).run, life.saved, where);
    };
    sweep(start, trial, needsSpace);
  });
});
