import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { matchesGlob } from "../../lib/data/hub/glob.ts";
import { splitsOf } from "../../lib/data/hub/splits.ts";
import { OutageError } from "../../lib/errors.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { PATIENCE } from "../../lib/setup/http.ts";
import { inputsFor } from "../../services/learner/inputs.ts";
import { folderWith } from "../job/scratch.ts";
import { serve } from "../setup/server.ts";
import { HubStandIn } from "./hub-stand-in.ts";
import { jsonLines, loadFiles, promptsOf } from "./load.ts";

PATIENCE.pauseMs = 1;

const rows = (...prompts) =>
  jsonLines(prompts.map((prompt) => ({ prompt, gold: 1 })));
const CARD = `---
license: mit
configs:
- config_name: main
  data_files:
  - split: train
    path: main/train-*
  - split: test
    path: [main/test-*]
- config_name: verl
  data_dir: other rows
---
# Sums`;
const SET = {
  ".gitattributes": "",
  "README.md": CARD,
  "main/train-00001-of-00002.jsonl.gz": gzipSync(rows("c")),
  "main/train-00000-of-00002.jsonl.gz": gzipSync(rows("a", "b")),
  "main/test-00000-of-00001.jsonl": rows("t"),
  "other rows/all.parquet": readFileSync(
    join(import.meta.dirname, "fixtures/snappy.parquet"),
  ),
};

async function startHub() {
  const hub = new HubStandIn();
  const [site, storage] = [await serve(hub.site), await serve(hub.storage)];
  hub.storageUrl = storage.url;
  for (const name of ["TOKEN", "TOKEN_PATH", "HUB_CACHE", "HUB_OFFLINE"]) {
    vi.stubEnv(`HF_${name}`, undefined);
  }
  vi.stubEnv("HF_ENDPOINT", site.url).stubEnv("HF_HOME", folderWith({}));
  onTestFinished(() => void vi.unstubAllEnvs());
  return { hub, site, storage, commit: hub.push("org/sums", SET) };
}

const source = (more = {}) => ({
  type: "hub",
  name: "org/sums",
  config: "main",
  ...more,
});
const load = (more = {}, options = {}) =>
  loadFiles({}, { train: source(more) }, {}, options);

describe("a Hub set", () => {
  test("is read by config and split, through pages and shards", async () => {
    const { site, commit } = await startHub();
    const data = await loadFiles({}, { train: source(), eval: source() });
    expect(promptsOf(data.train)).toEqual(["a", "b", "c"]);
    expect(promptsOf(data.eval)).toEqual(["t"]);
    expect(data.train[2].place).toBe(
      "org/sums/main/train-00001-of-00002.jsonl.gz, line 1",
    );
    expect(data.revisions).toEqual({ "org/sums@main": `org/sums@${commit}` });
    const pages = site.requests.filter(({ url }) => url.includes("/tree/"));
    expect(pages).toHaveLength(3);
    expect((await load({ config: "verl" })).train).toHaveLength(600);
  });

  test("has only the shards downloaded that a limit reaches", async () => {
    const { storage } = await startHub();
    expect(promptsOf((await load({ limit: 2 })).train)).toEqual(["a", "b"]);
    expect(storage.requests).toHaveLength(1);
  });

  test("follows its branch, but a resumed run keeps its commit", async () => {
    const { hub, site } = await startHub();
    const model = "test/fixtures/models/llama";
    const options = {
      model,
      data: { train: source() },
      sampling: { maxTokens: 4 },
    };
    const job = resolveJob(options, ".");
    const watch = { signal: new AbortController().signal, onEvent() {} };
    const open = async (record) =>
      (await inputsFor(job, { folder: "run", record }, watch)).data;
    const { hash: dataHash, revisions: dataRevisions } = await open(null);
    hub.push("org/sums", {
      "README.md": CARD,
      "main/train-0.csv": "prompt,gold\nn,1",
    });
    expect(promptsOf((await load()).train)).toEqual(["n"]);

    const record = { job, pinned: { dataHash, dataRevisions } };
    site.requests.length = 0;
    expect((await open(record)).train).toHaveLength(3);
    expect(site.requests).toEqual([]);
    vi.stubEnv("HF_HOME", folderWith({}));
    expect((await open(record)).train).toHaveLength(3);
  });

  test("is read from the cache when the Hub is away, and says so", async () => {
    const { hub } = await startHub();
    hub.faults = Array(99).fill([503]);
    await expect(load()).rejects.toBeInstanceOf(OutageError);
    hub.faults = [];
    await load();
    hub.faults = Array(99).fill([503]);
    const { train, notices } = await load();
    expect(train).toHaveLength(3);
    expect(notices[0]).toMatch(/^Using the cached copy .* answered HTTP 503/);
    vi.stubEnv("HF_HUB_OFFLINE", "1");
    expect((await load()).notices).toEqual([]);
    await expect(load({ split: "test" })).rejects.toThrow(
      "HF_HUB_OFFLINE is set",
    );
  });

  test("is asked for again after a fault, as late as a rate limit says", async () => {
    const { hub } = await startHub();
    hub.faults = [[502], [429, { ratelimit: '"api";r=0;t=1' }]];
    const started = performance.now();
    expect((await load()).train).toHaveLength(3);
    expect(performance.now() - started).toBeGreaterThan(990);
  });

  test.each([
    ["private", "org/own is not a data set that"],
    ["gated", "org/own is gated. Accept its terms at"],
  ])(
    "that is %s needs a token, which storage never sees",
    async (kind, message) => {
      const { hub } = await startHub();
      hub.push("org/own", SET, { [kind]: "secret" });
      await expect(load({ name: "org/own" })).rejects.toThrow(message);
      vi.stubEnv("HF_TOKEN", "secret");
      expect((await load({ name: "org/own" })).train).toHaveLength(3);
    },
  );

  test("gives way to its fallback aloud, and the run keeps to that", async () => {
    const { hub, commit } = await startHub();
    const names = { name: "org/gone", fallback: "org/sums" };
    const { notices, revisions } = await load(names);
    expect(notices[0]).toContain("Reading org/sums instead.");
    expect(revisions).toEqual({ "org/gone@main": `org/sums@${commit}` });
    hub.push("org/gone", {
      "README.md": CARD,
      "main/train-0.jsonl": rows("n"),
    });
    expect((await load(names, { revisions })).train).toHaveLength(3);
  });

  test("with only a script points to the Hub's export, which is read", async () => {
    const { hub } = await startHub();
    hub.push("org/old", { "old.py": "", "dataset_infos.json": "{}" });
    await expect(loadFiles({}, { train: "hub:org/old" })).rejects.toThrow(
      "set revision: refs/convert/parquet",
    );
    const revision = "refs/convert/parquet";
    const files = { "main/train/0000.parquet": SET["other rows/all.parquet"] };
    hub.push("org/old", files, { branch: revision });
    expect((await load({ name: "org/old", revision })).train).toHaveLength(600);
  });

  test.each([
    [
      { config: undefined },
      'has several configs. Set config to "main" or "verl".',
    ],
    [{ config: "mian" }, 'has no config "mian".'],
    [{ split: "dev" }, 'has no split "dev". Set split to "train" or "test".'],
    [{ split: "train[:5]" }, "For a part of a split use limit"],
    [{ revision: "v9" }, 'org/sums has no revision "v9".'],
    [{ name: "../sums" }, "is not a Hub id"],
  ])("refuses %j", async (more, message) => {
    await startHub();
    await expect(load(more)).rejects.toThrow(message);
  });
});

// As `datasets` 5.2 resolves each.
test.each([
  [
    {
      train: ["data/train-00000-of-00001.parquet"],
      hard: ["data/hard-00000-of-00001.parquet"],
    },
    ["test.csv"],
  ],
  [{ train: ["train/a.csv"], validation: ["x/dev_1/b.csv"] }, ["test.csv"]],
  [
    { train: ["my-training.jsonl"], test: ["d/eval1.jsonl"] },
    ["contest.jsonl"],
  ],
  [
    { train: ["a.parquet", "b/c.parquet"] },
    ["a.csv", ".x/d.parquet", "config.json"],
  ],
])("files with no card are split as %j", (splits, others) => {
  const paths = [...others, ...Object.values(splits).flat()];
  expect(Object.fromEntries(splitsOf("a/b", undefined, paths, ""))).toEqual(
    splits,
  );
});

test.each([
  ["data/*.csv", "data/a.csv", "data/b/a.csv"],
  ["**/a.csv", "a.csv", "ba.csv"],
  ["d/**/a.csv", "d/x/y/a.csv", "e/a.csv"],
  ["d/**", "d/x/a.csv", "dx/a.csv"],
  ["a-[0-3x]?.csv", "a-21.csv", "a-41.csv"],
  ["[!a].csv", "b.csv", "a.csv"],
  [`${"*a".repeat(40)}b`, `${"a".repeat(99)}b`, "a".repeat(99)],
])("the pattern %s takes %s, and not %s", (pattern, yes, no) => {
  expect([yes, no].map((path) => matchesGlob(pattern, path))).toEqual([
    true,
    false,
  ]);
});
