import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { scratch } from "../setup/scratch.ts";
import { JOB } from "./store.ts";

const RACERS = 3;

/** What each process returned. None begins until all have loaded. */
async function race(folder, ...words) {
  const racers = range(RACERS).map(() =>
    fork("test/store/racer.ts", [folder, ...words], {
      execArgv: ["--import", "tsx"],
    }),
  );
  onTestFinished(() => {
    for (const racer of racers) racer.kill("SIGKILL");
  });
  const answers = () =>
    Promise.all(
      racers.map((racer) =>
        Promise.race([
          once(racer, "message").then(([answer]) => answer),
          once(racer, "close").then(([code]) => {
            throw new Error(`A racer exited with ${code}.`);
          }),
        ]),
      ),
    );
  await answers();
  const results = answers();
  for (const racer of racers) racer.send("go");
  return results;
}

function storeWith(jobs) {
  const folder = scratch();
  const store = new JobStore(folder);
  const add = () => store.create({ team: "a", job: JOB }).stored.id;
  return { folder, store, ids: range(jobs).map(add) };
}

test("no change is lost or made twice", async () => {
  const { folder, store, ids } = storeWith(1);
  const seen = await race(folder, "count", ids[0], "40");
  expect(seen.flat().sort((a, b) => a - b)).toEqual(
    range(RACERS * 40).map((index) => index + 1),
  );
  expect(store.get(ids[0]).status).toMatchObject({ epoch: 120, sequence: 121 });
  expect(readdirSync(store.historyFolder(ids[0]))).toHaveLength(121);
});

test("each job is leased by one process", async () => {
  const { folder, ids } = storeWith(30);
  const leased = await race(folder, "lease", ...ids);
  expect(leased.flat().sort()).toEqual(ids.toSorted());
});

test("one key makes one job, and all who sent it get that job", async () => {
  const { folder } = storeWith(0);
  const results = await race(folder, "create", "30");
  for (const index of range(30)) {
    const answers = results.map((result) => result[index]);
    const [first, ...others] = answers.filter(({ created }) => created);
    expect(others).toEqual([]);
    for (const { id, name } of answers) {
      expect({ id, name }).toEqual({ id: first.id, name: first.name });
    }
  }
  expect(readdirSync(join(folder, "jobs"))).toHaveLength(30);
});

test("processes may change and delete the same jobs at once", async () => {
  const { folder, ids } = storeWith(60);
  const results = await race(folder, "remove", ...ids);
  expect(results.flat()).toEqual(range(RACERS * 60).map(() => null));
  expect(readdirSync(join(folder, "jobs"))).toEqual([]);
});
