import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { download } from "../../lib/setup/download.ts";
import { scratch } from "./scratch.ts";
import { HASTY, sendFile, serve } from "./server.ts";

const CONTENT = Buffer.from("0123456789".repeat(100));

async function prepare(listener: RequestListener, kept?: Buffer | string) {
  const { url, requests } = await serve(listener);
  const folder = scratch(kept ? { "data.incomplete": kept } : {});
  const job = {
    url,
    file: join(folder, "data"),
    name: "data",
    checksum: createHash("sha256").update(CONTENT).digest("hex"),
    patience: HASTY,
    onProgress: vi.fn(),
  };
  const ranges = () => requests.map(({ headers }) => headers.range);
  return { job, folder, ranges };
}

const whole: RequestListener = (request, response) =>
  sendFile(request, response, CONTENT);

test("a connection that keeps breaking still gets there", async () => {
  const { job, ranges } = await prepare((request, response) =>
    sendFile(request, response, CONTENT, 300),
  );
  await download(job);
  expect(readFileSync(job.file)).toEqual(CONTENT);
  expect(ranges()).toEqual([
    undefined,
    "bytes=300-",
    "bytes=600-",
    "bytes=900-",
  ]);
  expect(job.onProgress).toHaveBeenLastCalledWith({
    task: "Downloading data",
    done: 1000,
    total: 1000,
    unit: "bytes",
  });
});

test.each([
  ["a part", CONTENT.subarray(0, 400), ["bytes=400-"]],
  ["all of it", CONTENT, ["bytes=1000-"]],
  ["bad bytes", "wrong", ["bytes=5-", undefined]],
])("goes on from an earlier run that left %s", async (_, kept, expected) => {
  const { job, folder, ranges } = await prepare(whole, kept);
  await download(job);
  expect(readFileSync(job.file)).toEqual(CONTENT);
  expect(ranges()).toEqual(expected);
  expect(readdirSync(folder)).toEqual(["data"]);
});

test("a server that ignores the range starts the file again", async () => {
  const { job, ranges } = await prepare(
    (_, reply) => reply.end(CONTENT),
    "012",
  );
  await download(job);
  expect(readFileSync(job.file)).toEqual(CONTENT);
  expect(ranges()).toHaveLength(1);
});

test("a stall, and then a busy server, are waited out", async () => {
  const script: RequestListener[] = [
    (_, reply) => reply.writeHead(200, { "content-length": 1000 }).write("012"),
    (_, reply) => reply.writeHead(503).end(),
  ];
  const { job } = await prepare((...call) =>
    (script.shift() ?? whole)(...call),
  );
  await download({ ...job, patience: { ...HASTY, stallMs: 500 } });
  expect(readFileSync(job.file)).toEqual(CONTENT);
});

test("giving up keeps what has arrived", async () => {
  const { job } = await prepare(
    (_, reply) => reply.writeHead(500).end(),
    "012",
  );
  await expect(download(job)).rejects.toThrow(/HTTP 500/);
  expect(readFileSync(`${job.file}.incomplete`, "utf8")).toBe("012");
  expect(existsSync(job.file)).toBe(false);
});

test("other contents never reach the file", async () => {
  const { job, folder } = await prepare((_, reply) => reply.end("other"));
  await expect(download(job)).rejects.toThrow(/does not match its checksum/);
  expect(readdirSync(folder)).toEqual([]);
});

test("a small file is checked by its Git blob id", async () => {
  const { job } = await prepare((_, reply) => reply.end("hello\n"));
  // echo hello | git hash-object --stdin
  const checksum = "ce013625030ba8dba906f756967f9e9ca394464a";
  await download({ ...job, checksum });
  expect(readFileSync(job.file, "utf8")).toBe("hello\n");
});
