import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  afterEach,
  beforeEach,
  expect,
  onTestFinished,
  test,
  vi,
} from "vitest";
import {
  CohortError,
  CrashError,
  FencedError,
  OutageError,
} from "../../lib/errors.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { endingOf, SUCCESS } from "../../services/learner/endings.ts";
import { HaltedError, Lease } from "../../services/learner/lease.ts";
import { Leases } from "../../services/learner/leases.ts";

const LEASE_MS = 30_000;

beforeEach(() => vi.useFakeTimers({ toFake: ["Date", "performance"] }));
afterEach(() => vi.useRealTimers());

function setUp() {
  const folder = mkdtempSync(join(tmpdir(), "cohort-leases-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = new JobStore(folder);
  const faults = [];
  const [a, b] = ["a", "b"].map(
    (learner) =>
      new Leases({
        store: new JobStore(folder),
        learner,
        leaseMs: LEASE_MS,
        onExpired() {},
        onFault: (id) => faults.push(id),
      }),
  );
  function submit(priority = 0) {
    vi.advanceTimersByTime(1);
    const job = resolveJob({ extends: "quickstart", priority }, ".");
    return store.create({ team: "t", job }).stored.id;
  }
  const status = (id) => store.get(id).status;
  function outwait(learner) {
    learner.review();
    vi.advanceTimersByTime(LEASE_MS);
    return learner.review();
  }
  return { store, a, b, faults, submit, status, outwait };
}

const ids = (jobs) => jobs.map(({ id }) => id);

test("jobs wait by priority and then by age", () => {
  const { a, submit } = setUp();
  const [old, low, high, young] = [0, -1, 5, 0].map(submit);
  expect(ids(a.review())).toEqual([high, old, young, low]);
});

test("one learner gets a job", () => {
  const { a, b, submit } = setUp();
  const id = submit();
  expect(a.take(id).status).toMatchObject({ state: "running", epoch: 1 });
  expect(b.take(id)).toBeNull();
  expect(a.take(id)).toBeNull();
});

test("a lease lasts while it is renewed, and then passes on with a higher epoch", () => {
  const { store, a, b, submit, status, outwait } = setUp();
  const id = submit();
  const lease = new Lease(store, a.take(id));
  for (let beat = 0; beat < 5; beat++) {
    expect(b.review()).toEqual([]);
    vi.advanceTimersByTime(LEASE_MS - 1);
    lease.renew();
  }
  expect(ids(outwait(b))).toEqual([id]);
  expect(b.take(id).status).toMatchObject({ learner: "b", epoch: 2 });

  lease.renew();
  expect(lease.signal.reason).toBeInstanceOf(FencedError);
  lease.release(SUCCESS.change);
  expect(status(id)).toMatchObject({ state: "running", learner: "b" });
});

test("a job that is paused and resumed at once waits for its learner to save", () => {
  const { store, a, b, submit } = setUp();
  const id = submit();
  const lease = new Lease(store, a.take(id));
  store.change(id, () => ({ state: "paused" }));
  store.change(id, () => ({ state: "queued" }));
  lease.renew();
  expect(lease.signal.reason).toBeInstanceOf(HaltedError);
  expect(b.review()).toEqual([]);
  lease.release(endingOf(lease.signal.reason, false).change);
  expect(ids(b.review())).toEqual([id]);
});

test("a paused job stays paused when its learner dies", () => {
  const { store, a, b, submit, status, outwait } = setUp();
  const id = submit();
  a.take(id);
  store.change(id, () => ({ state: "paused" }));
  expect(outwait(b)).toEqual([]);
  expect(status(id)).toMatchObject({ state: "paused", learner: null });
});

test("a job that kills ten learners in a row fails, and a checkpoint starts the count again", () => {
  const { store, a, b, submit, status, outwait } = setUp();
  const id = submit();
  const die = (times) => {
    for (let time = 0; time < times; time++) {
      a.take(id);
      outwait(b);
    }
  };
  die(9);
  new Lease(store, a.take(id)).record({ type: "checkpoint", step: 1 });
  outwait(b);
  die(8);
  expect(status(id)).toMatchObject({ state: "queued", crashes: 9 });
  die(1);
  expect(status(id).state).toBe("failed");
  expect(status(id).error).toMatch(/^10 learners in a row died/);
});

test("a job that a learner keeps giving back lets the next one by", () => {
  const { a, submit } = setUp();
  const [stuck, next] = [submit(), submit()];
  a.ended(stuck, true);
  expect(ids(a.review())).toEqual([stuck, next]);
  a.ended(stuck, true);
  expect(ids(a.review())).toEqual([next]);
  vi.advanceTimersByTime(LEASE_MS);
  expect(ids(a.review())).toEqual([stuck, next]);
});

test("a damaged job holds no other up", () => {
  const { store, a, faults, submit } = setUp();
  const [damaged, sound] = [submit(), submit()];
  writeFileSync(join(store.historyFolder(damaged), "1.jsonl"), "");
  expect(ids(a.review())).toEqual([sound]);
  expect(faults).toEqual([damaged]);
});

test.each([
  [new OutageError("No room."), false, "queued", 0],
  [new FencedError("Taken."), false, "queued", 0],
  [new CrashError("Killed."), false, "queued", 1],
  [new CohortError("Bad reward."), false, "failed", 0],
  [new TypeError("A bug."), false, "failed", 0],
  [new CrashError("Killed."), true, "queued", 0],
])("after %s, draining %s, a job is %s", (error, draining, state, crashes) => {
  const { store, a, submit, status } = setUp();
  const [id, cancelled] = [submit(), submit()];
  const leases = [id, cancelled].map((job) => new Lease(store, a.take(job)));
  store.change(cancelled, () => ({ state: "cancelled" }));
  for (const lease of leases) lease.release(endingOf(error, draining).change);
  expect(status(id)).toMatchObject({ state, crashes, learner: null });
  expect(status(cancelled)).toMatchObject({
    state: "cancelled",
    learner: null,
  });
});
