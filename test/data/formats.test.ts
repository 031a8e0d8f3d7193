import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { JsonSplitter } from "../../lib/data/formats/json-splitter.ts";
import { InputError } from "../../lib/errors.ts";
import { number } from "../../lib/rewards/number.ts";
import { SAVED_AS } from "../job/scratch.ts";
import { jsonLines, loadFiles, OWN_REWARD, pairsOf } from "./load.ts";

const PAIRS = [
  ['Zoë says "add", then; 上', "1234.5"],
  ["Two\nlines", "105263157894736849"],
];
const ROWS = PAIRS.map(([question, answer]) => ({ question, answer }));
const cells = (by) =>
  `"Zoë says ""add"", then; 上"${by}1234.5\n"Two\nlines"${by}105263157894736849\n`;
const table = (by) => `question${by}answer\n${cells(by)}`;
const CSV = table(",");
const CLEAN = {
  "a.jsonl": jsonLines(ROWS),
  "a.json": JSON.stringify(ROWS, null, 2),
  "a.csv": CSV,
  "a.tsv": table("\t"),
};

const read = async (name, content, data = {}, rest = {}) =>
  pairsOf((await loadFiles({ [name]: content }, data, rest)).train);

describe.each(Object.entries(CLEAN))("%s", (name, text) => {
  // That way of saving also adds a line within a table's quoted cell.
  const ways = Object.entries(SAVED_AS).filter(
    ([way]) => way !== "blank lines",
  );

  test.each(ways)("may be saved as %s", async (_, save) => {
    expect(await read(name, save(text))).toEqual(PAIRS);
  });

  test("may be gzipped, and be called anything", async () => {
    for (const other of [`${name}.gz`, name.toUpperCase(), "a.gz", "a"]) {
      expect(await read(other, gzipSync(text))).toEqual(PAIRS);
    }
    expect(await read("a.txt", text)).toEqual(PAIRS);
  });

  test("may be two files joined end to end", async () => {
    const twice = `\uFEFF${text}`.repeat(2);
    expect(await read(name, twice)).toEqual([...PAIRS, ...PAIRS]);
  });

  test("names a Markdown fence around it", async () => {
    await expect(read(name, `\`\`\`\n${text}\n\`\`\``)).rejects.toThrow(
      `${name} is wrapped in a Markdown code fence`,
    );
  });
});

describe("a table", () => {
  test.each([
    ["semicolons", table(";")],
    ["tabs", table("\t")],
    ["bars", table("|")],
    ["spaces after its commas", table(", ")],
    ["Excel's separator line", `sep=;\n${table(";")}`],
    ["a title", `Sums, week 3, by hand\n\n${CSV}`],
    ["a padded title", `"Sums; week 3",\n,\n${CSV}`],
    ["a comment", `# exported today\n${CSV}`],
    ["other letter case", `" Question ",ANSWER\n${cells(",")}`],
    ["empty rows", `\n${CSV},\n\n ,\n`],
    [
      "empty columns",
      `,question,answer,,\n${cells(",").replace(/^"/gm, ',"')}`,
    ],
    ["an index", `,question,answer\n${cells(",").replace(/^"/gm, '0,"')}`],
    ["no cells at a row's end", `question,answer,note\n${cells(",")}`],
    [
      "spaces in its cells",
      CSV.replace("1234.5", " 1234.5 ").replace('"Z', '" Z'),
    ],
  ])("may have %s", async (_, text) => {
    expect(await read("a.csv", text)).toEqual(PAIRS);
  });

  test("finds a header of mapped names under a title", async () => {
    const text = `Sums;2024\nFrage;Antwort\n${cells(";")}`;
    const fields = { prompt: "frage", gold: "Antwort" };
    expect(await read("a.csv", text, { fields })).toEqual(PAIRS);
  });

  test.each([
    ["topic\nTea\nCats, dogs\nRain", { topic: "Tea" }],
    ["Topics,,\n,topic,turn\n0,Tea,1\n1,Rain,2", { topic: "Tea", turn: "1" }],
    [",prompt,label\n0,Au?,gold", { prompt: "Au?", label: "gold" }],
  ])("finds the header of %j", async (text, columns) => {
    const rest = { environment: "./game.ts", ...OWN_REWARD };
    const { train } = await loadFiles({ "a.csv": text }, {}, rest);
    expect(train[0].columns).toEqual(columns);
  });

  test("may have one column, and quotes that are only text", async () => {
    const text = 'prompt\nIs a 5" nail long?\n"Yes" or "no"?\n';
    expect(await read("a.tsv", text, {}, OWN_REWARD)).toEqual([
      ['Is a 5" nail long?', null],
      ['"Yes" or "no"?', null],
    ]);
  });

  test("keeps a cell's zeros, and reads one of messages or JSON", async () => {
    const text = `prompt,info\n"[{""role"": ""user"", ""content"": ""Q""}]","{""id"": [""007""]}"`;
    const fields = { gold: "info.id[0]" };
    expect(await read("a.csv", text, { fields })).toEqual([["Q", "007"]]);
  });

  test.each([
    ["2,5", "comma", "2.5"],
    ["-1.234,50", "comma", "-1234.50"],
    ["1\u00a0234", "comma", "1234"],
    ["1.234", "comma", "1234"],
    ["1.234", "point", "1.234"],
    ["1,234", "comma", "1.234"],
  ])("reads %s with a decimal %s as %s", async (gold, decimalMark, read_) => {
    const train = { path: "a.csv", decimalMark };
    const pairs = await read("a.csv", `prompt;gold\nQ;${gold}`, { train });
    expect(pairs).toEqual([["Q", read_]]);
  });

  test.each([
    [";", "Q;1.234", "may have thousands or decimals"],
    [";", "Q;1,234", "may have thousands or decimals"],
    [";", "Q;2,5", "set the source's decimalMark to comma"],
    [",", "Q,1.05263E+17", "how a spreadsheet rounds a long number"],
    [",", "Q, and more,1", "the row has 3 cells, but the header has 2"],
    [",", '"Q,1\nR,2', "a quote opens a cell here"],
    ["\t", '"Q\t1\nA 5" nail\t2', "a quote opens a cell here"],
    [",", ",1239", "delete the row if it holds a note, units or a total"],
    [",", `"[{'role': 'user'}]",1`, "Write a cell of messages with json.dumps"],
    [",", "Q\0,1", "It has a zero byte"],
  ])("with %j refuses %j", async (by, line, cause) => {
    const reading = read("a.csv", `${table(by)}\n${line}\n`);
    await expect(reading).rejects.toThrow(/^a\.csv, line 6: /);
    await expect(reading).rejects.toThrow(cause);
  });

  test("refuses two columns of one name", async () => {
    await expect(read("a.csv", "prompt,gold,gold\nQ,1,2")).rejects.toThrow(
      'line 1: the header has two columns named "gold"',
    );
  });
});

describe("JSON", () => {
  const column = (name) => ROWS.map((row) => row[name]);
  const byColumn = (shape) => ({
    question: shape(column("question")),
    answer: shape(column("answer")),
  });

  test.each([
    ["a list on one line", ROWS],
    ["a list under a key", { version: 1, data: ROWS }],
    ["rows by id", { a: ROWS[0], b: ROWS[1] }],
    ["columns", byColumn((list) => list)],
    ["pandas' columns", byColumn((list) => ({ ...list }))],
    ["pandas' split", { columns: ["question", "answer"], data: PAIRS }],
    ["a list with an empty row", [...ROWS, { question: null, answer: "" }]],
  ])("may be %s", async (_, value) => {
    expect(await read("a.json", JSON.stringify(value))).toEqual(PAIRS);
  });

  test("may be under the other's extension", async () => {
    const indented = ROWS.map((row) => JSON.stringify(row, null, 2)).join("\n");
    expect(await read("a.json", CLEAN["a.jsonl"])).toEqual(PAIRS);
    expect(await read("a.jsonl", CLEAN["a.json"])).toEqual(PAIRS);
    expect(await read("a.jsonl", indented)).toEqual(PAIRS);
  });

  test("may be a single row of messages", async () => {
    const row = { prompt: [{ role: "user", content: "Q" }], gold: [1] };
    const pairs = await read("a.json", JSON.stringify(row), {}, OWN_REWARD);
    expect(pairs).toEqual([["Q", "[1]"]]);
  });

  test("is cut into the same rows wherever a piece ends", () => {
    const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],\n a') });
    const row = fc.dictionary(
      text,
      fc.oneof(text, fc.array(fc.record({ text }))),
    );
    const sizes = fc.integer({ min: 1, max: 9 });
    fc.assert(
      fc.property(fc.array(row), sizes, (rows, size) => {
        const whole = JSON.stringify(rows, null, size % 2);
        const splitter = new JsonSplitter("a.json");
        const fragments = range(Math.ceil(whole.length / size)).flatMap((i) => [
          ...splitter.push(whole.slice(i * size, (i + 1) * size)),
        ]);
        expect([...splitter.end()]).toEqual([]);
        expect(fragments.map(({ text }) => JSON.parse(text))).toEqual(rows);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test.each([
    ['[{"prompt": "Q", "gold": 1},\n{"prompt": }]', "line 2, row 2: not valid"],
    ['[{"prompt": "Q\n", "gold": 1}]', "line 1, row 1: not valid JSON"],
    ['[{"prompt": "Q", "gold": 1},\n{"prompt": "', "line 2, row 2: not valid"],
    ['[{"prompt": "Q", "gold": 1}\n', 'line 2: the file ends before the "]"'],
    ['[\n"Q"]', 'line 2: a row should start here with "{"'],
  ])("refuses %j", async (text, message) => {
    await expect(read("a.json", text)).rejects.toThrow(`a.json, ${message}`);
  });
});

test.each([
  ["a.jsonl", '{"prompt": "Q", "gold": 105263157894736849}'],
  ["a.jsonl", '{"prompt": "Q", "gold": "105263157894736849"}'],
  ["a.json", '[{"prompt": "Q", "gold":\n105263157894736849}]'],
  ["a.csv", "prompt,gold\nQ,105263157894736849"],
])("a gold above 2^53 in %s is not its neighbour: %s", async (name, text) => {
  const [[, gold]] = await read(name, text);
  const replies = ["105263157894736848", "105263157894736849"];
  expect(
    replies.map((reply) => number({ reply, finished: true, gold }).score),
  ).toEqual([0, 1]);
});

test.each([
  ["a.xlsx", "PK\x03\x04...", "a.xlsx is a zip archive or a spreadsheet"],
  ["a.jsonl.zst", "\x28\xb5\x2f\xfd.", "is packed with zstd"],
  ["a.arrow", "ARROW1", "is an Arrow file"],
  ["a.parquet", "version https://git-lfs.github.com", "a Git LFS pointer"],
  ["a.parquet", "prompt,gold", "does not start as Parquet files do"],
  ["a.csv", "<!DOCTYPE html>", "is a web page"],
  ["a.csv", "prompt,gold\ncafé,1", "line 2: this is not UTF-8"],
  ["a.gz", gzipSync(CSV).toString("latin1", 0, 40), "gzip stream is cut short"],
])("%s that holds %j is refused by name", async (name, bytes, message) => {
  const reading = read(name, Buffer.from(bytes, "latin1"));
  await expect(reading).rejects.toThrow(message);
  await expect(reading).rejects.toBeInstanceOf(InputError);
});

test.each(["a.jsonl", "a.json", "a.csv"])(
  "the rows of a large %s come back from the disk as they went",
  async (name) => {
    const pairs = range(40).map((i) => [
      `${i}${"上a".repeat(2 ** 16)}`,
      `${i}`,
    ]);
    const rows = pairs.map(([prompt, gold]) => ({ prompt, gold }));
    const text = {
      "a.jsonl": () => jsonLines(rows),
      "a.json": () => JSON.stringify(rows),
      "a.csv": () => ["prompt,gold", ...pairs].join("\n"),
    }[name]();
    expect(await read(name, text)).toEqual(pairs);
  },
);
