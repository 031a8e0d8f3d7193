import fs from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { placeJob } from "../../lib/job/admission.ts";
import { QUICK, TOKENS, whole } from "./server.ts";
import { expectProblem, testApi, until } from "./setup.ts";

const upload = (api, name, body, more) =>
  api.call("POST", `/v1/datasets?name=${encodeURIComponent(name)}`, {
    body,
    ...more,
  });

function stored(api) {
  const folder = join(api.registry.dataFolder, "datasets");
  return fs.existsSync(folder)
    ? fs.readdirSync(folder, { recursive: true })
    : [];
}

async function beginUpload(api) {
  const begun = api.open("POST", "/v1/datasets");
  begun.sending.write("abc");
  await until(() => expect(stored(api)).toHaveLength(3));
  return begun;
}

test("an upload keeps its name and bytes, whatever type it is sent as", async () => {
  const api = await testApi();
  const bytes = Buffer.from("\uFEFF{}\r\n{", "utf16le");
  const headers = { "content-type": "application/json" };
  const { status, body } = await upload(api, "Größe 1.jsonl", bytes, {
    headers,
  });
  expect(status).toBe(201);
  expect(body).toMatchObject({ name: "Größe 1.jsonl", bytes: 12 });
  const { id } = await api.submit({ ...QUICK, data: body.path });
  const { path } = placeJob(api.store.get(id).job, "red", api.registry).data
    .train;
  expect(path).toMatch(/\/Größe 1\.jsonl$/);
  expect(fs.readFileSync(path)).toEqual(bytes);
  expect((await api.get(`/v1/datasets/${body.id}`)).body).toEqual(body);
});

test("the same file is stored once in a team, and apart for another", async () => {
  const api = await testApi();
  const twins = await Promise.all(
    [1, 2].map(() => upload(api, "a.jsonl", "abc")),
  );
  expect(twins.map(({ status }) => status).sort()).toEqual([200, 201]);
  expect(twins[0].body).toEqual(twins[1].body);
  // FIPS 180-2's example.
  expect(twins[0].body.sha256).toBe(
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
  );
  expect(
    (await upload(api, "a.jsonl", "abc", { token: TOKENS.blue })).status,
  ).toBe(201);
  expect((await upload(api, "a.jsonl", "abd")).status).toBe(201);
  const first = (await api.get("/v1/datasets?limit=1")).body;
  const second = (await api.get(`/v1/datasets?cursor=${first.next}`)).body;
  expect(second).toEqual({ items: [twins[0].body], next: null });
});

test("a bad name, an empty body and a form are refused", async () => {
  const api = await testApi();
  for (const name of [
    "",
    "..",
    "../a",
    "a/b",
    "a\\b",
    "a\nb",
    "a\0",
    "é".repeat(128),
  ]) {
    expect(
      expectProblem(await upload(api, name, "abc"), 400, "invalid-request"),
    ).toEqual(["name"]);
  }
  expectProblem(await upload(api, "a", ""), 400, "malformed-body", /empty/);
  const headers = { "content-type": "multipart/form-data; boundary=x" };
  expectProblem(
    await upload(api, "a", "abc", { headers }),
    415,
    "unsupported-media-type",
    /--data-binary/,
  );
  expect(stored(api)).toEqual([]);
});

test("an upload over the limit is refused before its end", async () => {
  const api = await testApi({ limits: { uploadBytes: 10 } });
  const announced = api.open("POST", "/v1/datasets", {
    headers: { "content-length": "11" },
  });
  announced.sending.flushHeaders();
  expectProblem(
    await whole(await announced.response),
    413,
    "body-too-large",
    /10 bytes/,
  );
  announced.sending.destroy();
  const streamed = await beginUpload(api);
  streamed.sending.write("defghijk");
  expectProblem(await whole(await streamed.response), 413, "body-too-large");
  streamed.sending.destroy();
  expectProblem(
    await upload(api, "a", Buffer.alloc(20_000_000)),
    413,
    "body-too-large",
  );
  expect(stored(api)).toEqual([]);
  expect((await upload(api, "a", "0123456789")).status).toBe(201);
});

test("an upload that is cut off, by its client or by a shutdown, leaves nothing", async () => {
  const api = await testApi();
  const { sending } = await beginUpload(api);
  expect((await api.get("/v1/datasets")).body.items).toEqual([]);
  sending.destroy();
  await until(() => expect(stored(api)).toEqual([]));
  await beginUpload(api);
  await api.app.close();
  expect(stored(api)).toEqual([]);
  expect(api.logged.filter(({ level }) => level >= 40)).toEqual([]);
});

test("a full disk is an outage, and leaves nothing", async () => {
  const api = await testApi();
  const { sending, response } = await beginUpload(api);
  const handle = await open(import.meta.filename);
  await handle.close();
  const full = Object.assign(new Error("ENOSPC: no space left on device"), {
    code: "ENOSPC",
    syscall: "write",
  });
  const spy = vi
    .spyOn(Object.getPrototypeOf(handle), "appendFile")
    .mockRejectedValue(full);
  onTestFinished(() => spy.mockRestore());
  sending.end("def");
  expectProblem(await whole(await response), 503, "unavailable", /ENOSPC/);
  expect(stored(api)).toEqual([]);
});

test("the next upload clears a killed process's old draft, and not a recent one", async () => {
  const api = await testApi();
  const draft = (name) =>
    join(api.registry.dataFolder, "datasets", `.${name}.partial`);
  for (const name of ["old", "recent"])
    fs.mkdirSync(draft(name), { recursive: true });
  fs.utimesSync(draft("old"), 1000, 1000);
  await upload(api, "a", "abc");
  expect(stored(api).filter((name) => name.endsWith(".partial"))).toEqual([
    ".recent.partial",
  ]);
});

test("a dataset is deleted only when no unfinished job names it", async () => {
  const api = await testApi();
  const { id, path } = (await upload(api, "a.jsonl", "abc")).body;
  const job = await api.submit({ ...QUICK, data: { eval: path } });
  const remove = () => api.call("DELETE", `/v1/datasets/${id}`);
  for (const state of ["queued", "running", "paused"]) {
    job.set({ state });
    expectProblem(await remove(), 409, "dataset-in-use", new RegExp(job.id));
  }
  job.set({ state: "cancelled" });
  expect((await remove()).status).toBe(204);
  expectProblem(await remove(), 404, "dataset-not-found");
  expect(stored(api)).toEqual(["red"]);
});
