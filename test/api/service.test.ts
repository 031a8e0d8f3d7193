import { renameSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { OutageError } from "../../lib/errors.ts";
import { QUICK, TOKENS, whole } from "./server.ts";
import { expectProblem, testApi, until } from "./setup.ts";

test("what no route takes is a problem too", async () => {
  const api = await testApi();
  expectProblem(await api.get("/v2/jobs"), 404, "not-found");
  expectProblem(
    await api.get(`/v1/jobs/${"x".repeat(5000)}`),
    404,
    "job-not-found",
  );
  expectProblem(await api.get("/v1/jobs/%zz"), 400, "invalid-request");
  const put = await api.call("PUT", "/v1/jobs?limit=1", { json: QUICK });
  expectProblem(put, 405, "method-not-allowed");
  expectProblem(
    await api.call("PATCH", "/v1/jobs", {
      headers: { "content-type": "nonsense" },
    }),
    405,
    "method-not-allowed",
  );
  expect(put.headers.allow).toBe("GET, HEAD, POST");
  expect((await api.get("/v1/jobs/x/pause")).headers.allow).toBe("POST");
  const headers = { "x-long": "x".repeat(17_000) };
  expectProblem(
    await api.get("/v1/jobs", { headers }),
    431,
    "headers-too-large",
  );
  const socket = connect(new URL(api.url).port, "127.0.0.1").end(
    "hello\r\n\r\n",
  );
  expect((await socket.toArray()).join("")).toMatch(
    /^HTTP\/1.1 400 .*"code":"invalid-request"/s,
  );
});

test("a fault of the API's own is logged, and not told to the client", async () => {
  const api = await testApi();
  vi.spyOn(api.store, "create").mockImplementation(() => {
    throw new TypeError("inner detail");
  });
  const reply = await api.call("POST", "/v1/jobs", { json: QUICK });
  expectProblem(reply, 500, "internal");
  expect(reply.text).not.toContain("inner detail");
  expect(api.logged.find(({ err }) => err).err.message).toBe("inner detail");
});

test("while the run store is away, the API is alive, not ready, and says so", async () => {
  const api = await testApi();
  const job = await api.submit();
  const { dataFolder } = api.registry;
  renameSync(dataFolder, join(api.root, "away"));
  expect((await api.get("/healthz")).status).toBe(200);
  for (const path of ["/readyz", "/v1/jobs", job.path]) {
    const reply = await api.get(path);
    expectProblem(reply, 503, "unavailable", /run store/);
    expect(reply.headers["retry-after"]).toBe("2");
  }
  renameSync(join(api.root, "away"), dataFolder);
  expect((await api.get("/readyz")).body).toEqual({ status: "ok" });
});

test("closing turns readiness off, and finishes the requests in hand", async () => {
  const api = await testApi();
  const { sending, response } = api.open("POST", "/v1/jobs");
  sending.write("extends: ");
  await new Promise((resolve) => api.app.server.once("request", resolve));
  // The grace period is by this clock, so it lasts until the request is done.
  vi.useFakeTimers({ toFake: ["Date"] });
  try {
    const closed = api.app.close();
    await until(async () =>
      expectProblem(
        await api.get("/readyz"),
        503,
        "unavailable",
        /shutting down/,
      ),
    );
    expect((await api.get("/healthz")).status).toBe(200);
    sending.end("quickstart");
    expect((await whole(await response)).status).toBe(201);
    await closed;
  } finally {
    vi.useRealTimers();
  }
});

test("the cluster's list hides other teams' jobs", async () => {
  const api = await testApi();
  const { roster, queues } = api.coordination;
  const ours = await api.submit();
  const theirs = await api.submit(QUICK, { token: TOKENS.blue });
  const startedAt = new Date().toISOString();
  for (const [id, job] of [
    ["a", ours],
    ["b", theirs],
    ["c", null],
  ]) {
    const line = job && { job: job.id, epoch: 1 };
    await roster.join({
      id,
      service: "learner",
      startedAt,
      address: "learner.invalid:1",
      line,
    });
    if (line) await queues.open(line);
  }
  const { body, text } = await api.get("/v1/cluster");
  expect(body.members.toSorted((a, b) => a.id.localeCompare(b.id))).toEqual([
    { id: "a", service: "learner", startedAt, training: true, job: ours.id },
    { id: "b", service: "learner", startedAt, training: true, job: null },
    { id: "c", service: "learner", startedAt, training: false, job: null },
  ]);
  expect(new Set(body.queues.map(({ job }) => job))).toEqual(
    new Set([ours.id, null]),
  );
  expect(text).not.toContain(theirs.id);
});

test("only the cluster's list needs Redis", async () => {
  const away = () => Promise.reject(new OutageError("Redis is away."));
  const coordination = {
    roster: { members: away },
    queues: { depths: away },
    trouble: () => "Redis is away.",
    close: async () => {},
  };
  const api = await testApi({ coordination });
  expectProblem(
    await api.get("/v1/cluster"),
    503,
    "unavailable",
    /Redis is away/,
  );
  expect((await api.get("/readyz")).status).toBe(200);
  const job = await api.submit();
  expect((await api.call("POST", `${job.path}/pause`)).body.state).toBe(
    "paused",
  );
});

test("a listed recipe's job can be submitted as it is", async () => {
  const api = await testApi();
  const { items } = (await api.get("/v1/recipes")).body;
  const recipe = items.find(({ name }) => name === "quickstart");
  expect(recipe.description).toMatch(/^Teaches a small model/);
  const { id } = await api.submit(recipe.job);
  expect(api.store.get(id).job).toEqual(recipe.job);
});

test("the docs page loads only what the API serves", async () => {
  const api = await testApi();
  const page = await api.get("/v1/docs", { token: null });
  expect(page.headers["content-security-policy"]).toMatch(
    /^default-src 'self';/,
  );
  const links = [...page.text.matchAll(/(?:src|href)="([^"]*)"/g)].map(
    ([, link]) => link,
  );
  expect(links.length).toBeGreaterThan(3);
  for (const link of [...links, "/v1/docs/json"]) {
    expect(link).toMatch(/^\/v1\/docs\//);
    expect((await api.get(link, { token: null })).status, link).toBe(200);
  }
});

test("an API that doubts its store takes nothing, and is alive but not ready", async () => {
  let doubt = true;
  const api = await testApi({ doubtsStore: () => doubt });
  const submit = () => api.call("POST", "/v1/jobs", { json: QUICK });
  expectProblem(await submit(), 503, "unavailable", /share its run store/);
  expectProblem(await api.get("/readyz"), 503, "unavailable");
  expect((await api.get("/healthz")).status).toBe(200);
  expect(api.store.ids()).toEqual([]);
  doubt = false;
  expect((await submit()).status).toBe(201);
});
