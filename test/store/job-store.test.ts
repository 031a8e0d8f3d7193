import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OutageError } from "../../lib/errors.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { scratch } from "../setup/scratch.ts";
import { JOB } from "./store.ts";

/** Two stores on one folder, as two processes have, and a job in it. */
function setUp() {
  const folder = scratch();
  const [store, other] = [new JobStore(folder), new JobStore(folder)];
  const { id } = store.create({ team: "a", job: JOB }, "key").stored;
  return { jobs: join(folder, "jobs"), store, other, id };
}

test("a new job is queued, and another process reads it whole", () => {
  const { other, id } = setUp();
  expect(other.ids()).toEqual([id]);
  expect(other.get(id)).toMatchObject({
    team: "a",
    job: JOB,
    status: { sequence: 1, state: "queued", epoch: 0, learner: null },
  });
  expect(fs.readdirSync(other.runFolder(id))).toEqual([]);
});

test("a key belongs to its team, and no key makes a new job each time", () => {
  const { store, id } = setUp();
  const create = (team, key) => store.create({ team, job: JOB }, key);
  expect(create("a", "key")).toMatchObject({ created: false, stored: { id } });
  for (const [team, key] of [["b", "key"], ["a"], ["a"]]) {
    expect(create(team, key).created).toBe(true);
  }
  expect(store.ids()).toHaveLength(4);
});

test("a change is decided again when another gets in first", () => {
  const { store, other, id } = setUp();
  const asked = [];
  const { status } = store.change(id, ({ state }) => {
    asked.push(state);
    if (state === "queued") other.change(id, () => ({ state: "paused" }));
    return state === "queued" ? { state: "running" } : null;
  });
  expect(asked).toEqual(["queued", "paused"]);
  expect(status).toMatchObject({ state: "paused", sequence: 2 });
});

test("a long error is cut, and what is returned is what is stored", () => {
  const { store, other, id } = setUp();
  const error = "\u0001".repeat(100_000);
  const { status } = store.change(id, () => ({ state: "failed", error }));
  expect(status.error).toHaveLength(4000);
  expect(other.get(id).status).toEqual(status);
});

test("a status that could not be read back is never written", () => {
  const { store, other, id } = setUp();
  expect(() => store.change(id, () => ({ epoch: Number.NaN }))).toThrow();
  expect(other.get(id).status.sequence).toBe(1);
});

test.each(["", "..", "../jobs", "job-0", `job-${"0".repeat(20)}`])(
  "%j is no job",
  (name) => {
    const { store, id } = setUp();
    expect(store.get(name)).toBeNull();
    expect(store.change(name, () => ({ state: "paused" }))).toBeNull();
    store.remove(name);
    expect(store.ids()).toEqual([id]);
  },
);

test("deleting leaves nothing, not even of a deletion that was cut short", () => {
  const { jobs, store, other, id } = setUp();
  fs.mkdirSync(join(jobs, "earlier.deleted/run"), { recursive: true });
  fs.writeFileSync(join(store.runFolder(id), "metrics.jsonl"), "{}\n");
  other.remove(id);
  expect(store.get(id)).toBeNull();
  expect(fs.readdirSync(jobs)).toEqual([]);
});

test("a job that is deleted during a change is simply gone", () => {
  const { jobs, store, other, id } = setUp();
  const changed = store.change(id, () => {
    other.remove(id);
    return { state: "running" };
  });
  expect(changed).toBeNull();
  expect(fs.readdirSync(jobs)).toEqual([]);
});

test("a deleted job's key makes a job with another id", () => {
  const { store, other, id } = setUp();
  const again = () => store.create({ team: "a", job: JOB }, "key");
  other.remove(id);
  const { stored, created } = again();
  expect(created).toBe(true);
  expect(stored.id).not.toBe(id);
  expect(again()).toEqual({ stored, created: false });
});

test("a later format is refused by name, whatever else has changed in it", () => {
  const { jobs, other, id } = setUp();
  const file = join(jobs, id, "submission.json");
  fs.writeFileSync(file, JSON.stringify({ format: 2, owner: "a" }));
  expect(() => other.get(id)).toThrow(
    `${file} is of format 2, and this version of Cohort reads format 1. Use the version that made it.`,
  );
});

test.each(["", "\n", '{"sequence":1', '{"sequence":1}\n'])(
  "the damaged status %j is reported with its file",
  (text) => {
    const { other, id } = setUp();
    const file = join(other.historyFolder(id), "1.jsonl");
    fs.writeFileSync(file, text);
    expect(() => other.get(id)).toThrow(`${file} is damaged`);
  },
);

test("a store that cannot be written to is an outage", () => {
  const file = join(scratch({ file: "" }), "file");
  expect(() => new JobStore(file)).toThrow(OutageError);
});

test("a status under another's number is damage, which no change could get past", () => {
  const { store, other, id } = setUp();
  store.change(id, () => ({ state: "paused" }));
  const file = (sequence) => join(store.historyFolder(id), `${sequence}.jsonl`);
  fs.copyFileSync(file(1), file(2));
  expect(() => other.get(id)).toThrow("its first line is not status 2");
});

test("a job's folder that was copied to another id does not pass for that job", () => {
  const { jobs, other, id } = setUp();
  const copy = `job-${"0".repeat(20)}`;
  fs.cpSync(join(jobs, id), join(jobs, copy), { recursive: true });
  expect(() => other.get(copy)).toThrow("is another job's");
});
