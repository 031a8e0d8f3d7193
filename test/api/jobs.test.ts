import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { jsonLines, metricsOf, sampleOf } from "./records.ts";
import { QUICK } from "./server.ts";
import { expectProblem, testApi } from "./setup.ts";

async function allPages(api, path) {
  const pages = [(await api.get(path)).body];
  while (pages.at(-1).next) {
    pages.push((await api.get(`${path}&cursor=${pages.at(-1).next}`)).body);
  }
  return pages;
}

test("a job's view follows its learner, and holds no path of the server", async () => {
  const api = await testApi();
  const job = await api.submit({
    ...QUICK,
    name: "sums",
    priority: 5,
    steps: 2,
  });
  const view = async () => (await api.get(job.path)).body;
  expect(await view()).toMatchObject({
    name: "sums",
    priority: 5,
    epoch: 0,
    startedAt: null,
  });
  job.set({ state: "paused" });
  job.set({ state: "queued" });
  const started = job.take().at;
  job.step(1);
  job.append("metrics.jsonl", '{"step":2}');
  expect(await view()).toMatchObject({
    state: "running",
    learner: "learner-1",
    step: 1,
    finishedAt: null,
    summary: null,
  });

  const upload = `/mnt/store/datasets/red/data-${"0".repeat(20)}/file/a.jsonl`;
  const error = `${upload} has no rows; ${job.run}/job.json; "${api.registry.pluginsFolder}/letters.ts"`;
  job.set({ state: "failed", learner: null, error });
  expect((await view()).error).toBe(
    'a.jsonl has no rows; job.json; "letters.ts"',
  );

  await api.call("POST", `${job.path}/resume`);
  job.take();
  const finishedAt = job.succeed().at;
  const done = await view();
  expect(done).toMatchObject({
    state: "succeeded",
    error: null,
    epoch: 2,
    startedAt: started,
    finishedAt,
  });
  expect(done.summary).toMatchObject({
    accuracyBefore: 0.25,
    accuracyAfter: 0.75,
  });
  expect(JSON.stringify(done)).not.toContain(api.root);
});

test.each([
  ["queued", "paused", "queued", "cancelled"],
  ["running", "paused", "running", "cancelled"],
  ["paused", "paused", "queued", "cancelled"],
  ["failed", null, "queued", null],
  ["succeeded", null, null, null],
  ["cancelled", null, null, "cancelled"],
])(
  "from %s, pause gives %s, resume %s and cancel %s, also when repeated",
  async (state, ...results) => {
    const api = await testApi();
    for (const [index, action] of ["pause", "resume", "cancel"].entries()) {
      const job = await api.submit();
      const before = job.set({
        state,
        learner: "learner-1",
        epoch: 3,
        crashes: 2,
      });
      const result = results[index];
      for (const _ of range(2)) {
        const reply = await api.call("POST", `${job.path}/${action}`);
        if (result) expect(reply.body.state).toBe(result);
        else expectProblem(reply, 409, "wrong-state", new RegExp(state));
      }
      const changed = result !== null && result !== state;
      expect(api.store.get(job.id).status).toMatchObject({
        sequence: before.sequence + Number(changed),
        learner: "learner-1",
        epoch: 3,
        crashes: changed && action === "resume" ? 0 : 2,
      });
    }
  },
);

test("a job is deleted only once it is at rest and its learner has let go", async () => {
  const api = await testApi();
  const job = await api.submit();
  expectProblem(
    await api.call("DELETE", job.path),
    409,
    "wrong-state",
    /queued/,
  );
  job.take();
  expectProblem(
    await api.call("DELETE", job.path),
    409,
    "wrong-state",
    /running/,
  );
  await api.call("POST", `${job.path}/cancel`);
  expectProblem(
    await api.call("DELETE", job.path),
    409,
    "wrong-state",
    /still held/,
  );
  job.set({ learner: null });
  expect((await api.call("DELETE", job.path)).status).toBe(204);
  expectProblem(await api.get(job.path), 404, "job-not-found");
  expect(api.store.ids()).toEqual([]);
});

test("pages of jobs run newest first, whatever is added or deleted between them", async () => {
  const api = await testApi();
  for (const _ of range(5)) await api.submit();
  const { items } = (await api.get("/v1/jobs")).body;
  const times = items.map(({ createdAt }) => createdAt);
  expect(times).toEqual(times.toSorted().reverse());
  const pages = await allPages(api, "/v1/jobs?limit=2");
  expect(pages.map((page) => page.items)).toEqual([
    items.slice(0, 2),
    items.slice(2, 4),
    items.slice(4),
  ]);
  expect((await api.get("/v1/jobs?limit=5")).body.next).toBeNull();

  api.store.remove(items[1].id);
  const added = await api.submit();
  const rest = await api.get(`/v1/jobs?cursor=${pages[0].next}`);
  expect(rest.body.items).toEqual(items.slice(2));
  added.take();
  expect((await api.get("/v1/jobs?state=running")).body.items).toMatchObject([
    { id: added.id },
  ]);
});

test.each([
  "limit=0",
  "limit=1001",
  "limit=x",
  "cursor=x",
  "state=done",
  "page=2",
])("the query %s is refused by name", async (query) => {
  const reply = await (await testApi()).get(`/v1/jobs?${query}`);
  expect(expectProblem(reply, 400, "invalid-request")).toEqual([
    query.split("=")[0],
  ]);
});

test("damaged jobs do not break the list, and are logged", async () => {
  const api = await testApi();
  const [noStatus, noSummary, sound] = await Promise.all(
    range(3).map(() => api.submit()),
  );
  const noRecord = { id: `job-${"0".repeat(20)}` };
  mkdirSync(api.store.runFolder(noRecord.id), { recursive: true });
  writeFileSync(
    join(api.store.runFolder(noRecord.id), "../submission.json"),
    "{",
  );
  writeFileSync(join(noStatus.run, "../history/2.jsonl"), "\0\0\0");
  noSummary.succeed();
  rmSync(noSummary.run, { recursive: true });
  const { items } = (await api.get("/v1/jobs")).body;
  expect(items.map(({ id }) => id).sort()).toEqual(
    [noSummary.id, sound.id].sort(),
  );
  const warned = api.logged
    .filter(({ level }) => level === 40)
    .map(({ job }) => job);
  expect(warned.sort()).toEqual(
    [noRecord.id, noStatus.id, noSummary.id].sort(),
  );
  const reply = await api.get(`/v1/jobs/${noRecord.id}`);
  expectProblem(reply, 500, "job-damaged");
  expect(reply.text).not.toContain(api.root);
});

test("pages of a log give each whole line once, and count damaged ones", async () => {
  const api = await testApi();
  const job = await api.submit();
  const path = `${job.path}/metrics?limit=3`;
  expect(await allPages(api, path)).toEqual([
    { items: [], next: null, unreadable: 0 },
  ]);
  const lines = range(5).map((i) => metricsOf(i + 1));
  lines[1].loss = null;
  job.write(
    "metrics.jsonl",
    `${jsonLines(lines.slice(0, 4))}\0\0\n${jsonLines(lines.slice(4))}{"step":6,`,
  );
  expect(await allPages(api, path)).toEqual([
    { items: lines.slice(0, 3), next: expect.any(String), unreadable: 0 },
    { items: lines.slice(3), next: null, unreadable: 1 },
  ]);
});

test("a page of long samples is bounded in bytes, and a longer line still comes", async () => {
  const api = await testApi();
  const job = await api.submit();
  const samples = [200_000, 200_000, 200_000, 1_000_000, 1].map((n, i) =>
    sampleOf(i, "é".repeat(n)),
  );
  job.write("samples.jsonl", jsonLines(samples));
  const pages = await allPages(api, `${job.path}/samples?limit=1000`);
  expect(pages[0].items).toHaveLength(2);
  expect(pages.flatMap(({ items }) => items)).toEqual(samples);
});

test("a cursor outlives a resume only if the lines before it do", async () => {
  const api = await testApi();
  const job = await api.submit();
  const log = (epochs) =>
    job.write(
      "metrics.jsonl",
      jsonLines(epochs.map((epoch, i) => metricsOf(i + 1, epoch))),
    );
  log([1, 1, 1, 1, 1, 1]);
  const [early, late] = (
    await allPages(api, `${job.path}/metrics?limit=2`)
  ).map(({ next }) => next);
  const page = (cursor) => api.get(`${job.path}/metrics?cursor=${cursor}`);
  log([1, 1, 1]);
  expectProblem(await page(late), 409, "cursor-expired");
  log([1, 1, 1, 2, 2]);
  expectProblem(await page(late), 409, "cursor-expired");
  expect((await page(early)).body.items.map(({ epoch }) => epoch)).toEqual([
    1, 2, 2,
  ]);
  expect(expectProblem(await page("12"), 400, "invalid-request")).toEqual([
    "cursor",
  ]);
});
