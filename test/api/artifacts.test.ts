import { renameSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { whole } from "./server.ts";
import { expectProblem, testApi } from "./setup.ts";

const WEIGHTS = "final/adapter_model.safetensors";

async function withWeights(content = "0123456789") {
  const api = await testApi();
  const job = await api.submit();
  job.write(WEIGHTS, content);
  const path = `${job.path}/artifacts/${WEIGHTS}`;
  return { api, job, path, get: (headers) => api.get(path, { headers }) };
}

test("only a run's public files are listed or sent", async () => {
  const { api, job } = await withWeights();
  const shown = [
    "checkpoints/step-000002-2/state.json",
    "checkpoints/step-000002/SHA256SUMS",
    WEIGHTS,
    "job.json",
    "metrics.jsonl",
  ];
  const hidden = [
    ".lock",
    "epochs/1",
    "epochs/1.work-0/job.json",
    "job.json.partial",
    "final/a.partial",
    "checkpoints/step-000001.damaged/state.json",
    "notes.txt",
  ];
  for (const name of [...shown, ...hidden]) job.write(name, name);
  symlinkSync(join(api.root, "tokens.json"), join(job.run, "final/link.json"));
  symlinkSync(api.root, join(job.run, "checkpoints/step-000003"));

  const { items } = (await api.get(`${job.path}/artifacts`)).body;
  expect(items).toMatchObject(
    shown.map((path) => ({ path, bytes: path.length })),
  );
  for (const { path, etag } of items) {
    const reply = await api.get(
      `${job.path}/artifacts/${encodeURIComponent(path)}`,
    );
    expect(reply).toMatchObject({ text: path, headers: { etag } });
  }
  const outside = [
    "../submission.json",
    "..%2Fsubmission.json",
    "final/../../submission.json",
    "final/link.json",
    "checkpoints/step-000003/tokens.json",
  ];
  for (const name of [
    ...hidden,
    ...outside,
    "final",
    "",
    "job.json%00",
    "summary.json",
  ]) {
    expectProblem(
      await api.get(`${job.path}/artifacts/${name}`),
      404,
      "not-found",
    );
  }
});

test("a file is an attachment, and HEAD gives the same headers", async () => {
  const { api, path, get } = await withWeights();
  const headers = {
    "content-type": "application/octet-stream",
    "content-disposition": 'attachment; filename="adapter_model.safetensors"',
    "x-content-type-options": "nosniff",
    "accept-ranges": "bytes",
    "content-length": "10",
  };
  expect(await get()).toMatchObject({
    status: 200,
    headers,
    text: "0123456789",
  });
  expect(await api.call("HEAD", path)).toMatchObject({
    status: 200,
    headers,
    text: "",
  });
});

test("ranges follow HTTP", async () => {
  const { job, get } = await withWeights();
  for (const [range, text, span] of [
    ["bytes=0-0", "0", "0-0"],
    ["bytes=2-4", "234", "2-4"],
    ["bytes=7-", "789", "7-9"],
    ["bytes=8-99", "89", "8-9"],
    ["bytes=-2", "89", "8-9"],
    ["bytes=-99", "0123456789", "0-9"],
  ]) {
    const headers = { "content-range": `bytes ${span}/10` };
    expect(await get({ range })).toMatchObject({ status: 206, text, headers });
  }
  for (const range of ["bytes=0-1,4-5", "bytes=5-2", "bytes=-", "lines=1-2"]) {
    expect(await get({ range })).toMatchObject({
      status: 200,
      text: "0123456789",
    });
  }
  for (const range of ["bytes=10-", "bytes=-0"]) {
    const reply = await get({ range });
    expectProblem(reply, 416, "range-not-satisfiable");
    expect(reply.headers["content-range"]).toBe("bytes */10");
  }
  job.write(WEIGHTS, "");
  expect(await get()).toMatchObject({ status: 200, text: "" });
});

test("a download resumes only in the file that it began in", async () => {
  const { job, get } = await withWeights();
  const resume = { range: "bytes=5-", "if-range": (await get()).headers.etag };
  expect(await get(resume)).toMatchObject({ status: 206, text: "56789" });
  job.write("next", "abcdefghij");
  renameSync(join(job.run, "next"), join(job.run, WEIGHTS));
  expect(await get(resume)).toMatchObject({ status: 200, text: "abcdefghij" });
});

test("a download survives its file's deletion, and fails if the file shrinks", async () => {
  const content = Buffer.alloc(40_000_000, "weights");
  const { api, job, path } = await withWeights(content);
  const begin = () => {
    const { sending, response } = api.open("GET", path);
    sending.end();
    return response;
  };
  const shrunk = await begin();
  truncateSync(join(job.run, WEIGHTS), 10);
  await expect(whole(shrunk)).rejects.toThrow("aborted");

  job.write(WEIGHTS, content);
  const deleted = await begin();
  api.store.remove(job.id);
  expect((await whole(deleted)).bytes.equals(content)).toBe(true);
});
