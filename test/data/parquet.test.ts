import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { NO_FIELDS } from "../../lib/data/columns.ts";
import { loadSplit } from "../../lib/data/dataset.ts";
import { Pace } from "../../lib/data/pace.ts";
import { profileOf } from "../../lib/data/profile.ts";
import { InputError } from "../../lib/errors.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { packageRoot } from "../../lib/package.ts";
import { loadFiles, OWN_REWARD } from "./load.ts";

const fixture = (name) =>
  readFileSync(join(import.meta.dirname, "fixtures", `${name}.parquet`));
const load = async (bytes, name = "a.parquet") =>
  (await loadFiles({ [name]: bytes }, {}, OWN_REWARD)).train;

/** What fixtures/write.py gave pyarrow. */
const nested = (index) => ({
  prompt: Array(1 + (index % 3)).fill({ role: "user", content: `é ${index}` }),
  reward_model: { ground_truth: `${index}` },
  grid: [null, [], [[index, null], []], [[1], null]][index % 4],
  note: index % 5 ? null : { tags: Array(index % 2).fill("a") },
});

test.each(["snappy", "zstd", "gzip", "plain", "delta", "groups"])(
  "pyarrow's %s.parquet gives its lists and structs",
  async (name) => {
    const rows = await load(fixture(name));
    expect(rows.map(({ columns }) => columns)).toEqual(range(600).map(nested));
    expect(rows[599]).toMatchObject({
      gold: "599",
      place: "a.parquet, row 600",
    });
  },
);

test("a file may be gzipped, or only be named as pandas names it", async () => {
  const plain = await load(fixture("gzip"), "a.parquet.gzip");
  const packed = await load(gzipSync(fixture("gzip")), "a.parquet.gzip");
  expect(plain).toHaveLength(600);
  expect(packed).toEqual(plain);
});

test("integers and decimals keep every digit", async () => {
  const rows = await load(fixture("values"));
  const column = (name) => rows.map(({ columns }) => columns[name]);
  expect(rows.map(({ gold }) => gold)).toEqual([
    "105263157894736849",
    "-7",
    null,
  ]);
  const expected = {
    unsigned: ["18446744073709551615", 0, null],
    wide: ["12345678901234567890.1234567891", -0.05, null],
    narrow: ["9999999999999999.99", -100, null],
    single: [0.1, null, "-Infinity"],
    flag: [true, false, null],
    day: ["2024-02-29T00:00:00.000Z", null, null],
    map: [{ k: "1152921504606846976" }, {}, null],
    json: [["105263157894736849"], null, null],
    nothing: [null, null, null],
  };
  for (const [name, values] of Object.entries(expected)) {
    expect(column(name), name).toEqual(values);
  }
});

test("a damaged file is refused by name", async () => {
  const whole = fixture("gzip");
  await expect(load(whole.subarray(0, -1))).rejects.toThrow("may be cut short");
  const loading = load(Buffer.from(whole).fill(0xff, 40, 400));
  await expect(loading).rejects.toThrow("a.parquet cannot be read as Parquet");
  await expect(loading).rejects.toBeInstanceOf(InputError);
});

test("a page that has a checksum is held to it", async () => {
  const bytes = Buffer.from(fixture("groups"));
  bytes[30] ^= 1;
  await expect(load(bytes)).rejects.toThrow("does not match its checksum");
});

test("a run of more values than its page has is refused before it is written out", async () => {
  // The levels of reward_model.ground_truth: 600 times the value 2.
  const run = Buffer.from([0xb0, 0x09, 0x02]);
  const bytes = Buffer.from(fixture("plain"));
  bytes.set([0xfe, 0xff, 0xff, 0xff, 0x07], bytes.indexOf(run));
  await expect(load(bytes)).rejects.toThrow(
    `a page of 600 values claims ${2 ** 30 - 1}`,
  );
});

test("DAPO's repeated and conflicting prompts are counted", async ({
  skip,
}) => {
  const data = join(packageRoot, "../shared/data/dapo/dapo-math-17k.parquet");
  skip(!existsSync(data), `There is no ${data}`);
  const rows = await loadSplit(
    resolveJob({ model: "a/b", data }, "/"),
    "train",
  );
  expect(await profileOf(rows, NO_FIELDS, new Pace("", {}))).toMatchObject({
    rows: 17_917,
    distinctPrompts: 17_398,
    conflictingPrompts: { count: 7 },
    goldColumn: "reward_model.ground_truth",
  });
});
