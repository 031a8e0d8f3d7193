import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { ApiError, CohortClient } from "../../index.ts";
import { range } from "../../lib/arrays.ts";
import { learnerOf } from "../api/records.ts";
import { QUICK, TOKENS } from "../api/server.ts";
import { scratch } from "../setup/scratch.ts";
import { serve } from "../setup/server.ts";
import { answer, behindGateway, collect, loseReply } from "./gateway.ts";

const failure = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

describe("routes", () => {
  test("a job is submitted, steered and deleted", async () => {
    const client = (await behindGateway()).client();
    const { id, state } = await client.submit({ ...QUICK, steps: 3 });
    expect(state).toBe("queued");
    expect((await client.getJob(id)).job.steps).toBe(3);
    expect((await client.pause(id)).state).toBe("paused");
    expect((await client.resume(id)).state).toBe("queued");
    expect((await client.cancel(id)).state).toBe("cancelled");
    await client.deleteJob(id);
    await expect(client.deleteJob(id)).rejects.toMatchObject({
      status: 404,
      code: "job-not-found",
    });
  });

  test("lists go through every page, and fetch no more than is read", async () => {
    const { api, client, requests } = await behindGateway();
    const ids = [];
    for (const _ of range(5)) ids.push((await client().submit(QUICK)).id);
    const idsOf = async (options) =>
      (await collect(client().listJobs(options))).map(({ id }) => id).sort();
    expect(await idsOf({ pageSize: 2 })).toEqual(ids.toSorted());
    await client().pause(ids[1]);
    expect(await idsOf({ state: "paused" })).toEqual([ids[1]]);

    for (const step of [1, 2, 3]) learnerOf(api.store, ids[0]).step(step);
    for (const list of ["listMetrics", "listSamples"]) {
      const lines = await collect(client()[list](ids[0], { pageSize: 2 }));
      expect(lines.map(({ step }) => step)).toEqual([1, 2, 3]);
    }
    requests.length = 0;
    await client().listJobs({ pageSize: 2 }).next();
    expect(requests).toHaveLength(1);
  });

  test("a damaged line of a log is not passed over in silence", async () => {
    const { api, client } = await behindGateway();
    const job = await api.submit();
    job.append("metrics.jsonl", "torn\n");
    job.step(1);
    const warned = once(process, "warning");
    expect(await collect(client().listMetrics(job.id))).toHaveLength(1);
    expect((await warned)[0].message).toMatch(/metrics were passed over: 1/);
  });

  test("recipes and the cluster are described", async () => {
    const client = (await behindGateway()).client();
    expect(await client.listRecipes()).toContainEqual(
      expect.objectContaining({ name: "quickstart" }),
    );
    expect(await client.getCluster()).toEqual({ members: [], queues: [] });
  });

  test("an upload that breaks is sent again, whole", async () => {
    const { client, once } = await behindGateway();
    const bytes = randomBytes(3e6);
    const file = join(scratch({ "é 1&2.jsonl": bytes }), "é 1&2.jsonl");
    once(/datasets/, (response) => response.destroy());
    const dataset = await client().uploadDataset(file);
    expect(dataset).toMatchObject({
      name: "é 1&2.jsonl",
      sha256: createHash("sha256").update(bytes).digest("hex"),
    });
    expect(await client().getDataset(dataset.id)).toEqual(dataset);
    expect(await collect(client().listDatasets())).toEqual([dataset]);
    await client().deleteDataset(dataset.id);
    expect(await collect(client().listDatasets())).toEqual([]);
  });

  test("an upload over the limit, or of no file, is refused", async () => {
    const { api, client } = await behindGateway({ limits: { uploadBytes: 9 } });
    const folder = scratch({ big: Buffer.alloc(2e7) });
    const upload = (name) =>
      client({ url: api.url }).uploadDataset(join(folder, name));
    expect((await failure(upload("big"))).code).toBe("body-too-large");
    await expect(upload("none")).rejects.toThrow("there is no such file");
    await expect(upload(".")).rejects.toThrow("not a plain file");
  });
});

describe("retries", () => {
  test("a submission whose reply is lost makes one job", async () => {
    const { api, client, once, requests } = await behindGateway();
    once(/jobs/, loseReply);
    const { id } = await client().submit(QUICK);
    expect(requests).toHaveLength(2);
    expect(api.store.ids()).toEqual([id]);
    expect((await client().submit(QUICK)).id).not.toBe(id);
  });

  test("a cancel or a deletion whose reply is lost succeeds", async () => {
    const { api, client, once } = await behindGateway();
    const { id } = await api.submit();
    once(/cancel/, loseReply);
    expect((await client().cancel(id)).state).toBe("cancelled");
    once(/jobs/, loseReply);
    await client().deleteJob(id);
    expect(api.store.ids()).toEqual([]);
  });

  test("waits grow, and are no shorter than Retry-After", async () => {
    const { client, once, waits } = await behindGateway();
    once(/./, answer(429, { "retry-after": "1" }));
    once(/./, answer(503));
    once(/./, answer(502, {}, "<html>"));
    await client().getCluster();
    const [first, second, third] = waits.map(({ seconds }) => seconds);
    expect(first).toBe(1);
    expect(third).toBeGreaterThan(second);
  });

  test("they end: at the bound, or at once if the wait is too long", async () => {
    const { client, once, requests } = await behindGateway();
    for (const _ of range(2)) once(/./, (response) => response.destroy());
    expect(await failure(client({ retries: 1 }).getCluster())).toMatchObject({
      status: null,
      code: "unreachable",
    });
    once(/./, answer(503, { "retry-after": "86400" }));
    const { retryAfterSeconds } = await failure(client().getCluster());
    expect(retryAfterSeconds).toBe(86_400);
    expect(requests).toHaveLength(3);
  });

  test("a silent server times out", async () => {
    const { url } = await serve(() => {});
    const client = new CohortClient({ url, retries: 0, timeoutSeconds: 0.01 });
    await expect(client.getCluster()).rejects.toThrow(/reached .*Timeout/);
  });

  test.each([
    ["a request", (stop) => stop],
    ["a wait", () => answer(503, { "retry-after": "100" })],
  ])("aborting %s rejects with the reason", async (_, fault) => {
    const { client, once } = await behindGateway();
    const control = new AbortController();
    const stop = () => control.abort("enough");
    once(/./, fault(stop));
    const call = client({ onRetry: stop }).getCluster(control);
    expect(await failure(call)).toBe("enough");
  });
});

describe("errors", () => {
  test("carry the status, code and fields, and are not retried", async () => {
    const { client, requests } = await behindGateway();
    const error = await failure(client().submit({ ...QUICK, steps: -1 }));
    expect(error).toBeInstanceOf(ApiError);
    expect(error).toMatchObject({
      status: 422,
      code: "invalid-job",
      fields: [{ path: "steps" }],
    });
    expect(requests).toHaveLength(1);
  });

  test("a redirect is not followed", async () => {
    const { client, once } = await behindGateway();
    const elsewhere = await serve((_, response) => response.end("{}"));
    once(/./, answer(307, { location: elsewhere.url }));
    await expect(client().getCluster()).rejects.toThrow("is not followed");
    expect(elsewhere.requests).toEqual([]);
  });

  test("never hold the token, even if a server quotes it", async () => {
    const { client, once } = await behindGateway();
    const quote = `Bearer ${TOKENS.red}`;
    const errors = [{ path: quote, message: quote }];
    const problem = { type: "", title: "", status: 400, code: "x", errors };
    once(/./, answer(400, {}, JSON.stringify({ ...problem, detail: quote })));
    once(/./, answer(302, { location: `/login?${TOKENS.red}` }));
    for (const _ of range(2)) {
      const shown = inspect([client(), await failure(client().getCluster())]);
      expect(shown).toContain("[token]");
      expect(shown).not.toContain(TOKENS.red);
    }
  });

  test.each([
    [{ url: "secret:8080" }, "must begin with http://"],
    [{ url: "http://me:secret@cohort.invalid" }, "no user, password"],
    [{ url: "http://cohort.invalid?secret" }, "no user, password"],
    [{ url: "http://cohort.invalid", token: "secret\nx" }, "one word"],
  ])("%j is refused without being quoted", async (options, message) => {
    const error = await failure((async () => new CohortClient(options))());
    expect(error.message).toContain(message);
    expect(error.message).not.toContain("secret");
  });

  test.each(["<html>", "{}", "null"])("%s is not the API", async (body) => {
    const { client, once } = await behindGateway();
    once(/./, answer(200, {}, body));
    await expect(client().getJob("x")).rejects.toThrow("Check the URL");
  });

  test("an id cannot name another route, and a URL may have a path", async () => {
    const { client, url, requests } = await behindGateway();
    await expect(client().deleteJob("..")).rejects.toThrow("is not an id");
    await failure(client({ url: `${url}/rl/v1/` }).getJob("../a?b"));
    expect(requests.map(({ url }) => url)).toEqual(["/rl/v1/jobs/..%2Fa%3Fb"]);
  });
});

test.each([
  ["lib/client/client.js", /fastify|grpc|bullmq|ioredis|lib\/engine|services/],
  ["index.js", /fastify|grpc|bullmq|ioredis|@tensorflow|engine\/xla/],
])("importing %s loads no server or runtime", (file, heavy) => {
  const script = `
    import { Session } from "node:inspector";
    const session = new Session();
    session.connect();
    await import("./dist/${file}");
    const urls = [];
    session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
    session.post("Debugger.enable");
    console.log(urls.join("\\n"));`;
  const loaded = execFileSync(process.execPath, ["--input-type=module"], {
    input: script,
    encoding: "utf8",
  }).replaceAll(process.cwd(), "");
  expect(loaded).toContain("eventsource-parser");
  expect(loaded.split("\n").filter((url) => heavy.test(url))).toEqual([]);
});
