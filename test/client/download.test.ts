import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { scratch } from "../setup/scratch.ts";
import { answer, behindGateway, cutAfter, relay } from "./gateway.ts";

const WEIGHTS = "final/adapter_model.safetensors";
const CHECKPOINT = "checkpoints/step-000001/state.json";

function filesIn(folder) {
  const names = fs.readdirSync(folder, { recursive: true });
  return Object.fromEntries(
    names
      .filter((name) => fs.statSync(join(folder, name)).isFile())
      .map((name) => [name, fs.readFileSync(join(folder, name), "hex")]),
  );
}

async function withRun() {
  const gateway = await behindGateway();
  const job = await gateway.api.submit();
  job.write(WEIGHTS, randomBytes(10_000));
  job.write(CHECKPOINT, "{}");
  job.write("job.json", "{}");
  job.write("evals.jsonl", "");
  const parent = scratch();
  const out = join(parent, "runs", "copy");
  let saved = 0;
  const onProgress = ({ done }) => {
    saved = done;
  };
  return {
    ...gateway,
    job,
    parent,
    out,
    download: (options) =>
      gateway.client(options).download(job.id, out, { onProgress }),
    /** Breaks the weights' connection once 3,000 bytes of it are saved. */
    cut(then = () => {}) {
      gateway.once(/safetensors/, (...exchange) => {
        const goal = saved + 3000;
        const arrived = () => vi.waitUntil(() => saved >= goal, 60_000);
        cutAfter(3000, () => arrived().then(then))(...exchange);
      });
    },
    ranges: () =>
      gateway.requests
        .filter(({ url }) => url.endsWith(WEIGHTS))
        .map(({ headers }) => headers.range),
  };
}

test("a download goes on from where it broke, however often", async () => {
  const { job, out, cut, download, ranges } = await withRun();
  for (const _ of range(3)) cut();
  expect(await download({ retries: 1 })).toHaveLength(4);
  expect(filesIn(out)).toEqual(filesIn(job.run));
  expect(ranges()).toEqual([
    undefined,
    "bytes=3000-",
    "bytes=6000-",
    "bytes=9000-",
  ]);
});

test("one that fails shows no file, and the next keeps its bytes", async () => {
  const { job, out, cut, download, ranges, requests } = await withRun();
  cut();
  await expect(download({ retries: 0 })).rejects.toThrow("cannot be reached");
  expect(fs.readdirSync(out)).toEqual([".download"]);
  await download();
  expect(filesIn(out)).toEqual(filesIn(job.run));
  expect(ranges()).toEqual([undefined, "bytes=3000-"]);
  expect(requests.filter(({ url }) => url.endsWith(CHECKPOINT))).toHaveLength(
    1,
  );
});

test.each([4, 0])(
  "two versions of a file are never joined (%i retries)",
  async (retries) => {
    const { job, out, cut, download } = await withRun();
    const replace = () => job.write(WEIGHTS, randomBytes(12_000));
    cut(replace);
    if (retries === 0) await expect(download({ retries })).rejects.toThrow();
    await download();
    expect(filesIn(out)).toEqual(filesIn(job.run));
  },
);

test("a checkpoint that is pruned meanwhile gives way to the next", async () => {
  const { job, out, once, download } = await withRun();
  once(/state/, (...exchange) => {
    fs.rmSync(join(job.run, "checkpoints"), { recursive: true });
    job.write("checkpoints/step-000002/state.json", "{}");
    relay(...exchange);
  });
  await download();
  expect(filesIn(out)).toEqual(filesIn(job.run));
});

test("a second download into the same folder spoils nothing", async () => {
  const { job, out, once, download } = await withRun();
  once(/safetensors/, async (...exchange) => {
    await download();
    relay(...exchange);
  });
  await expect(download()).rejects.toThrow(out);
  expect(filesIn(out)).toEqual(filesIn(job.run));
});

test("a range that was not asked for is refused", async () => {
  const { once, cut, download } = await withRun();
  cut();
  const range = { "content-range": "bytes 0-6999/10000" };
  once(/safetensors/, answer(206, range, Buffer.alloc(7000)));
  await expect(download()).rejects.toThrow("a range that was not asked for");
});

test.each([
  "../x",
  "final/../../x",
  "/x",
  "..\\x",
  "C:x",
  ".. /x",
  "a//b",
  "a\0",
  ".download/x",
])("a listed name such as %j writes nothing", async (path) => {
  const { parent, once, download } = await withRun();
  const items = [{ path, bytes: 0, etag: '"1"' }];
  once(/artifacts$/, answer(200, {}, JSON.stringify({ items })));
  await expect(download()).rejects.toThrow("not a path inside a run folder");
  expect(fs.readdirSync(parent)).toEqual([]);
});

test("no file is replaced, not even one that appears meanwhile", async () => {
  const { out, once, download } = await withRun();
  once(/safetensors/, (...exchange) => {
    fs.writeFileSync(join(out, "job.json"), "mine");
    relay(...exchange);
  });
  for (const _ of range(2)) {
    await expect(download()).rejects.toThrow(`${out} is not empty`);
    expect(fs.readFileSync(join(out, "job.json"), "utf8")).toBe("mine");
  }
});

test("uploaded held-out prompts come with a run that has begun", async () => {
  const { api, client } = await behindGateway();
  const folder = scratch({ "my: rows.ndjson": "rows" });
  const { path } = await client().uploadDataset(
    join(folder, "my: rows.ndjson"),
  );
  const job = await api.submit({ extends: "quickstart", data: { eval: path } });
  const download = () => client().download(job.id, join(folder, "run"));
  await expect(download()).rejects.toThrow("has not begun to train");
  job.write("job.json", "{}");
  await download();
  expect(fs.readFileSync(join(folder, "run/held-out.ndjson"), "utf8")).toBe(
    "rows",
  );
});
