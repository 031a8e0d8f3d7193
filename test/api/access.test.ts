import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { QUICK, TOKENS } from "./server.ts";
import { expectProblem, testApi, until } from "./setup.ts";

/** Every operation under /v1 but OpenAI's, with real ids in its path. */
async function operations(api) {
  const job = await api.submit();
  job.write("job.json", "{}");
  job.write("final/adapter_config.json", "{}");
  const dataset = (await api.call("POST", "/v1/datasets", { body: "{}" })).body;
  const { paths } = (await api.get("/v1/openapi.json")).body;
  const all = Object.entries(paths)
    .filter(([path]) => /^\/v1\/(?!chat|models)/.test(path))
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => ({
        method: method.toUpperCase(),
        hasId: path.includes("{id}"),
        path: path
          .replace("{id}", path.includes("datasets") ? dataset.id : job.id)
          .replace("{path}", "job.json"),
      })),
    );
  expect(all).toHaveLength(25);
  return { all, job };
}

test("every operation needs a known token", async () => {
  const api = await testApi({ limits: { failedLoginsPerMinute: 1000 } });
  for (const { method, path } of (await operations(api)).all) {
    for (const token of [null, `${TOKENS.red}x`]) {
      const reply = await api.call(method, path, { token });
      expectProblem(reply, 401, "unauthorized");
      expect(reply.headers["www-authenticate"]).toMatch(/^Bearer/);
    }
  }
  for (const path of ["/healthz", "/readyz", "/v1/openapi.json", "/v1/docs"]) {
    expect((await api.get(path, { token: null })).status).toBe(200);
  }
});

test("a reader reads everything of its team, and changes nothing", async () => {
  const api = await testApi();
  const { all, job } = await operations(api);
  job.set({ state: "failed" });
  for (const { method, path } of all) {
    const reply = await api.call(method, path, { token: TOKENS.redReader });
    if (method === "GET") expect(reply.status, path).toBe(200);
    else expectProblem(reply, 403, "read-only");
  }
});

test("to another team, a job or dataset is as one that does not exist", async () => {
  const api = await testApi();
  const { all, job } = await operations(api);
  const blue = { token: TOKENS.blue };
  for (const { method, path } of all.filter(({ hasId }) => hasId)) {
    const reply = await api.call(method, path, blue);
    const kind = path.includes("datasets") ? "dataset" : "job";
    expectProblem(reply, 404, `${kind}-not-found`);
    const absent = path.replace(/[0-9a-f]{20}/, "0".repeat(20));
    expect((await api.call(method, absent, blue)).text).toBe(reply.text);
  }
  expect((await api.get("/v1/jobs", blue)).body.items).toEqual([]);
  expect((await api.get("/v1/datasets", blue)).body.items).toEqual([]);
  expect(api.store.get(job.id).status.sequence).toBe(1);
});

test("without tokens, only loopback names and the API's own page are served", async () => {
  const api = await testApi({ tokens: null });
  const { port } = new URL(api.url);
  const post = (headers) =>
    api.call("POST", "/v1/jobs", { token: null, json: QUICK, headers });
  for (const headers of [
    { host: `site.invalid:${port}` },
    { host: `localhost.site.invalid:${port}` },
    { host: `127.0.0.1.site.invalid` },
    { origin: "https://site.invalid" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ]) {
    expectProblem(await post(headers), 403, "foreign-origin");
  }
  expect(api.store.ids()).toEqual([]);
  for (const headers of [
    {},
    { origin: api.url },
    { host: `localhost:${port}` },
    { host: `[::1]:${port}` },
  ]) {
    expect(api.store.get((await post(headers)).body.id).team).toBe("default");
  }
});

function stopClock() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
}

test("each token has its own requests a minute, and probes have no limit", async () => {
  stopClock();
  const api = await testApi({ limits: { requestsPerMinute: 2 } });
  for (let i = 0; i < 2; i++)
    expect((await api.get("/v1/jobs")).status).toBe(200);
  const refused = await api.get("/v1/recipes");
  expectProblem(refused, 429, "rate-limited", /2 requests a minute/);
  expect(refused.headers["retry-after"]).toBe("60");
  expect((await api.get("/v1/jobs", { token: TOKENS.redReader })).status).toBe(
    200,
  );
  for (let i = 0; i < 3; i++)
    expect((await api.get("/readyz")).status).toBe(200);
  vi.setSystemTime(Date.now() + 60_000);
  expect((await api.get("/v1/jobs")).status).toBe(200);
});

test("after too many failed logins, an address keeps only the tokens that it has used", async () => {
  stopClock();
  const api = await testApi({ limits: { failedLoginsPerMinute: 2 } });
  const status = async (token) => (await api.get("/v1/jobs", { token })).status;
  expect(await status(TOKENS.red)).toBe(200);
  const wrong = "not-a-token-0123456789";
  expect([
    await status(wrong),
    await status(wrong),
    await status(wrong),
  ]).toEqual([401, 401, 429]);
  expect(await status(TOKENS.blue)).toBe(429);
  expect(await status(TOKENS.red)).toBe(200);
  vi.setSystemTime(Date.now() + 60_000);
  expect(await status(TOKENS.blue)).toBe(200);
});

test("log lines carry the job, and no token is in a log, a record or an error", async () => {
  const api = await testApi();
  const job = await api.submit();
  const token = TOKENS.red;
  const replies = [
    await api.call("POST", `${job.path}/pause`),
    await api.get("/v1/jobs", { token: `${token}x` }),
    await api.get("/v1/jobs", {
      token: null,
      headers: { authorization: token },
    }),
    await api.get(`/v1/jobs?token=${token}`),
    await api.get(`/v1/jobs?limit=${token}`),
    await api.get(`/v1/jobs/${token}`),
    await api.get(`/${token}`),
    await api.get(`/%zz${token}`),
  ];
  await until(() =>
    expect(api.logged.filter((line) => line.job === job.id)).toMatchObject([
      { route: "/v1/jobs", status: 201, team: "red" },
      { route: "/v1/jobs/:id/pause", status: 200 },
    ]),
  );
  const records = readdirSync(api.registry.dataFolder, {
    recursive: true,
    withFileTypes: true,
  })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  expect(JSON.stringify([api.logged, records, replies])).not.toContain(token);
});
