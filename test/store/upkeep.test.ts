import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { checkStore } from "../../lib/store/check.ts";
import { JOB_STATES } from "../../lib/store/history.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { withUpkeep } from "../../lib/store/upkeep.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { JOB } from "./store.ts";

const DAY_MS = 24 * 3600 * 1000;
const LEASE_MS = 200;

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

function newFolder() {
  const folder = fs.mkdtempSync(join(tmpdir(), "cohort-store-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

const failing = (code) => () => {
  throw Object.assign(new Error(code), { code, syscall: "any" });
};

describe("the check of the file system", () => {
  test("passes a local disk, and leaves nothing on it", () => {
    const store = join(newFolder(), "new");
    expect(checkStore(store)).toBe(true);
    expect(fs.readdirSync(store, { recursive: true })).toEqual(["jobs"]);
  });

  const { cpSync, rmSync, writeFileSync } = fs;
  const moveByCopy = (from, to) => {
    cpSync(from, to, { recursive: true });
    rmSync(from, { recursive: true });
  };
  const neverExclusive = (file, text, options) =>
    writeFileSync(file, text, options?.flag === "wx" ? {} : options);
  test.each([
    ["accessSync", failing("EROFS"), "cannot be written to (EROFS). Give it"],
    ["linkSync", failing("ENOTSUP"), "does not make hard links (ENOTSUP)"],
    ["linkSync", fs.copyFileSync, "does not make hard links. Use a local"],
    ["appendFileSync", failing("EPERM"), "does not append to a file"],
    ["renameSync", moveByCopy, "does not rename a folder, but never onto"],
    ["utimesSync", () => {}, "does not set a file's time"],
    ["writeFileSync", neverExclusive, "does not create a file exclusively"],
  ])("refuses a store with a faulty %s", (call, fault, message) => {
    const store = newFolder();
    fs.mkdirSync(join(store, "jobs"));
    vi.spyOn(fs, call).mockImplementation(fault);
    expect(() => checkStore(store)).toThrow(InputError);
    expect(() => checkStore(store)).toThrow(message);
    expect(fs.readdirSync(join(store, "jobs"))).toEqual([]);
  });

  test("lets a service start on a full disk", () => {
    vi.spyOn(fs, "writeFileSync").mockImplementation(failing("ENOSPC"));
    expect(checkStore(newFolder())).toBe(false);
  });
});

function cluster() {
  const { roster } = memoryCoordination();
  const looks = vi.spyOn(roster, "members");
  let count = 0;
  async function list(service) {
    const id = `${service}-${++count}`;
    const startedAt = new Date(count).toISOString();
    const member = { id, service, startedAt, address: null, line: null };
    return { id, ...(await roster.join(member)) };
  }
  async function start(service, dataFolder, retentionDays?) {
    const { id, leave } = await list(service);
    const log = { info: vi.fn(), warn: vi.fn() };
    let finish: () => void;
    const work = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const parts = { id, service, dataFolder, retentionDays, roster, log };
    const onDoubt = vi.fn();
    const ended = withUpkeep({ ...parts, leaseMs: LEASE_MS, onDoubt }, work)
      .catch((error) => error)
      .finally(leave);
    const stop = () => {
      finish();
      return ended;
    };
    onTestFinished(stop);
    return { log, onDoubt, ended, stop };
  }
  return { list, start, looks };
}

describe("the check that the store is shared", () => {
  test("passes services on one folder, whatever its path, beside a worker", async () => {
    const { start, looks } = cluster();
    const [store, alias] = [newFolder(), join(newFolder(), "alias")];
    fs.symlinkSync(store, alias);
    const services = [
      await start("rollout-worker", newFolder()),
      await start("api", store),
      await start("learner", alias),
    ];
    await new Promise(setImmediate);
    expect(fs.readdirSync(join(store, "members"))).toHaveLength(2);
    await new Promise((resolve) => setTimeout(resolve, LEASE_MS));
    expect(looks).toHaveBeenCalledTimes(2);
    for (const { stop } of services) expect(await stop()).toBeUndefined();
    expect(fs.readdirSync(join(store, "members"))).toEqual([]);
  });

  test("ends the newcomer that has a copy of the store, and no other", async () => {
    const { start } = cluster();
    const [store, copy] = [newFolder(), newFolder()];
    new JobStore(store).create({ team: "lab", job: JOB });
    fs.cpSync(store, copy, { recursive: true });
    const api = await start("api", store);
    const learner = await start("learner", copy);
    const error = await learner.ended;
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain(
      `api-1 uses the same Redis, but not this run store, ${copy}.`,
    );
    expect(learner.log.warn.mock.calls).toEqual([[error.message]]);
    expect(learner.onDoubt.mock.calls).toEqual([[error.message]]);
    expect(api.onDoubt).not.toHaveBeenCalled();
    expect(await api.stop()).toBeUndefined();
  });

  test("takes a doubt back once the other's file is seen", async () => {
    const { list, start } = cluster();
    const store = newFolder();
    const { id } = await list("learner");
    const api = await start("api", store);
    api.onDoubt.mockImplementationOnce(() =>
      fs.writeFileSync(join(store, "members", id), ""),
    );
    await vi.waitUntil(() => api.onDoubt.mock.calls.length === 2, 60_000);
    expect(api.onDoubt.mock.calls).toEqual([[expect.any(String)], [null]]);
    expect(await api.stop()).toBeUndefined();
  });

  test("outwaits a dead member that had another store", async () => {
    const { list, start, looks } = cluster();
    const dead = await list("learner");
    const api = await start("api", newFolder());
    await dead.leave();
    await vi.waitUntil(() => looks.mock.calls.length === 2, 60_000);
    await new Promise((resolve) => setTimeout(resolve, 4 * LEASE_MS));
    expect(looks).toHaveBeenCalledTimes(2);
    expect(await api.stop()).toBeUndefined();
  });
});

test("retention deletes the jobs that ended before it, and only those", async () => {
  const folder = newFolder();
  const store = new JobStore(folder);
  const now = Date.now();
  function add(state, daysAgo, learner = null) {
    vi.setSystemTime(now - 100 * DAY_MS);
    const { id } = store.create({ team: "lab", job: JOB }).stored;
    vi.setSystemTime(now - daysAgo * DAY_MS);
    store.change(id, () => ({ state, learner }));
    vi.useRealTimers();
    return id;
  }
  const old = Object.fromEntries(JOB_STATES.map((to) => [to, add(to, 8)]));
  const kept = [add("succeeded", 6), add("cancelled", 8, "learner-1")];
  const damaged = add("failed", 8);
  fs.writeFileSync(join(store.historyFolder(damaged), "2.jsonl"), "{");

  const { log } = await cluster().start("api", folder, 7);
  const told = () => log.info.mock.calls.length + log.warn.mock.calls.length;
  await vi.waitUntil(() => told() === 4, 60_000);
  for (const _ of store.ids()) await new Promise(setImmediate);
  expect(store.ids().sort()).toEqual(
    [old.queued, old.running, old.paused, ...kept, damaged].sort(),
  );
  expect(log.warn.mock.calls).toEqual([
    [{ job: damaged }, expect.stringContaining("is damaged")],
  ]);
});

test("retention spares a failed job that is resumed as it looks", async () => {
  const folder = newFolder();
  const store = new JobStore(folder);
  vi.setSystemTime(Date.now() - 8 * DAY_MS);
  const { id } = store.create({ team: "lab", job: JOB }).stored;
  const failed = store.change(id, () => ({ state: "failed" }));
  vi.useRealTimers();
  store.change(id, () => ({ state: "queued" }));

  const get = vi.spyOn(JobStore.prototype, "get").mockReturnValueOnce(failed);
  await cluster().start("api", folder, 7);
  await vi.waitUntil(() => get.mock.calls.length > 0, 60_000);
  expect(store.get(id)?.status.state).toBe("queued");
});
