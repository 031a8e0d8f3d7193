import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { admitJob, placeJob } from "../../lib/job/admission.ts";
import { DatasetStore } from "../../lib/store/datasets.ts";
import { folderWith } from "../job/scratch.ts";
import { loadJobData, promptsOf } from "./load.ts";

function cluster(more = {}) {
  const filesFolder = folderWith({ "shared.tsv": "prompt\tgold\nS\t1" });
  const dataFolder = folderWith({});
  const registry = {
    dataFolder,
    filesFolder,
    pluginsFolder: null,
    models: null,
    ...more,
  };
  const admit = (options) =>
    admitJob({ model: "a/b", ...options }, "red", registry);
  return {
    load: (options) => loadJobData(placeJob(admit(options), "red", registry)),
    async upload(team, name, bytes) {
      const store = new DatasetStore(dataFolder);
      return `upload:${(await store.add({ team, name }, [bytes])).stored.id}`;
    },
    refused(options) {
      try {
        admit(options);
        return [];
      } catch (error) {
        return error.problems.map(({ path }) => path.join("."));
      }
    },
  };
}

test("uploads of any format can be mixed, and trained on by SFT", async () => {
  const { upload, load } = cluster();
  const parquet = readFileSync(
    join(import.meta.dirname, "fixtures/zstd.parquet"),
  );
  const csv = await upload("red", "a.csv.gz", gzipSync("prompt;gold\nC;1"));
  const path = await upload("red", "b.parquet", parquet);
  const data = [csv, "shared.tsv", { path, limit: 1 }];
  const { train, sft } = await load({ data, sft: { data: csv } });
  expect(promptsOf(train)).toEqual(["C", "S", "é 0"]);
  expect(sft).toMatchObject([{ place: "a.csv.gz, line 2" }]);
});

test("every file that a job names must be its team's or registered", async () => {
  const { upload, refused } = cluster();
  const theirs = await upload("blue", "a.jsonl", Buffer.from("{}"));
  const elsewhere = join(folderWith({ "t.json": "[]" }), "t.json");
  const generator = { type: "generator", name: "small-sums", path: elsewhere };
  const data = { train: ["shared.tsv", theirs], eval: generator };
  expect(refused({ data, sft: { data: [elsewhere] } })).toEqual([
    "data.train.sources.1.path",
    "data.eval.path",
    "sft.data.sources.0.path",
  ]);
});

test("Hub sets, and their fallbacks, are those that the operator admits", () => {
  const hub = { type: "hub", name: "org/a", fallback: "other/b" };
  const paths = (hubSets, more) =>
    cluster({ hubSets }).refused({ data: { train: { ...hub, ...more } } });
  expect(paths(null)).toEqual([]);
  expect(paths(["ORG/*"])).toEqual(["data.train.fallback"]);
  expect(paths([])).toEqual(["data.train.name", "data.train.fallback"]);
  expect(paths(null, { name: "../a", revision: "../b" })).toEqual([
    "data.train.name",
    "data.train.revision",
  ]);
});
