import { truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { TextStream } from "../../lib/data/lines.ts";
import { InputError } from "../../lib/errors.ts";
import { loadJob } from "../../lib/job/load.ts";
import { folderWith, SAVED_AS } from "../job/scratch.ts";
import { loadFiles, loadJobData, OWN_REWARD } from "./load.ts";

const ROW = '{"prompt": "1 + 1?", "gold": 2}\n';

const load = (text: string | Uint8Array, data = {}, rest = {}) =>
  loadFiles({ "a.jsonl": text }, data, rest);

describe("a data file", () => {
  test("gives the prompt, the gold, every column and the place", async () => {
    const text =
      '\n{"question": "Q", "answer": "So 5.\\n#### 1,000", "x": [1]}';
    const data = await load(text, { system: "S" });
    expect(data.eval).toEqual([]);
    expect(data.train).toEqual([
      {
        messages: [
          { role: "system", content: "S" },
          { role: "user", content: "Q" },
        ],
        gold: "1,000",
        columns: { question: "Q", answer: "So 5.\n#### 1,000", x: [1] },
        place: "a.jsonl, line 2",
      },
    ]);
  });

  test.each([
    ['{"Problem": "Q", "ANSWER ": 7}', {}],
    ['{"problem": "Q", "solution": "8", "answer": "7"}', {}],
    ['{"prompt": null, "question": "Q", "solution": 7}', {}],
    ['{"prompt": "x", "In": "Q", "out": 7}', { prompt: "in", gold: "out" }],
  ])("may name its columns as in %s", async (text, fields) => {
    expect((await load(text, { fields })).train).toMatchObject([
      { messages: [{ content: "Q" }], gold: "7" },
    ]);
  });

  test("has its messages used as they are", async () => {
    const messages = [{ role: "user", content: "Q", name: "n" }];
    const text = JSON.stringify({ messages, gold: 1 });
    const { train } = await load(text, { system: "S" });
    expect(train[0]?.messages).toEqual(messages);
  });

  test.each(["105263157894736849", "0.12345678901234567891", "0", "-1.5"])(
    "keeps every digit of the gold %s",
    async (gold) => {
      const { train } = await load(`{"prompt": "Q", "gold": ${gold}}`);
      expect(train[0]?.gold).toBe(gold);
      expect(String(train[0]?.columns.gold)).toBe(gold);
    },
  );

  test("may have the NaN and Infinity that Python writes", async () => {
    const text = String.raw`{"prompt": "\"NaN\\", "gold": 1, "x": [NaN, -Infinity]}`;
    expect((await load(text)).train[0]?.columns).toEqual({
      prompt: '"NaN\\',
      gold: 1,
      x: [null, "-Infinity"],
    });
  });

  test("needs no gold when no reward does", async () => {
    const { train } = await load('{"prompt": "Q"}', {}, OWN_REWARD);
    expect(train[0]?.gold).toBeNull();
  });

  test("has eval.limit applied to evaluation alone", async () => {
    const rest = { eval: { limit: 2 } };
    const data = await load(ROW.repeat(3), { eval: "a.jsonl" }, rest);
    expect([data.train.length, data.eval.length]).toEqual([3, 2]);
  });

  test.each(Object.entries(SAVED_AS))("may be saved as %s", async (_, save) => {
    const text = `${ROW}{"prompt": "Ċé 上\u2028🙂", "gold": 3}\n`;
    const { train, hash } = await load(save(text));
    expect(train[1]?.messages[0]?.content).toBe("Ċé 上\u2028🙂");
    expect(hash).toBe((await load(text)).hash);
  });

  test.each(["utf8", "utf16le"] as const)(
    "splits into the same lines wherever a %s chunk ends",
    (encoding) => {
      const bytes = Buffer.from("\uFEFFa🙂\r\n\r\nĊ\n\uFEFFb", encoding);
      for (let cut = 2; cut < bytes.length; cut++) {
        const stream = new TextStream("f");
        const text =
          stream.push(bytes.subarray(0, cut)) +
          stream.push(bytes.subarray(cut));
        expect(text).toBe("a🙂\n\nĊ\n\uFEFFb");
      }
    },
  );

  test("has a hash that follows its rows and their order", async () => {
    const other = '{"prompt": "1 + 1?", "gold": 2, "level": 1}\n';
    const texts = [ROW, other, ROW + other, other + ROW];
    const sets = await Promise.all(texts.map((text) => load(text)));
    expect(new Set(sets.map(({ hash }) => hash)).size).toBe(4);
  });
});

test("the hashes that runs have stored still hold", async () => {
  const text = String.raw`{"question": "Zoë?", "answer": "So\n#### 1,000", "2": [1.50, 1e400], "n": 105263157894736849}
{"prompt": [{"content": "Q", "role": "user"}], "reward_model": {"ground_truth": "7"}}
{"Problem": " Q ", "completion": "8", "x": NaN}`;
  const rest = { ...OWN_REWARD, eval: { limit: 2 } };
  const file = await load(text, { eval: "a.jsonl", system: "S" }, rest);
  const generated = await loadJobData(loadJob("quickstart"));
  expect([file.hash, generated.hash]).toEqual([
    "1635d0923d30cb96dec319ad4edb769771fb8bb89f1bf05f306ab477966643fd",
    "79427658c302554c4f682f9c0fc02449611dbaa999e8076b5a917021bef238b4",
  ]);
});

describe("bad data is refused with its place and cause", () => {
  test.each([
    ['{"prompt": "Q", "gold": 1', "not valid JSON"],
    ["{'prompt': 'Q'}", "not valid JSON"],
    ['{"prompt": "Q", "gold": 1, "gold": 2}', "not valid JSON (Duplicate key"],
    ['[{"prompt": "Q"}]', "this is a JSON array"],
    ['"Q"', '"Q" is not a row'],
    ['{"text": "Q"}', 'there is no prompt column ("prompt" or'],
    ['{"prompt": " ", "gold": 1}', "the prompt is empty"],
    ['{"prompt": [], "gold": 1}', "the prompt is empty"],
    ['{"prompt": 5, "gold": 1}', "the prompt must be text"],
    ['{"prompt": [{"role": "user"}]}', "message 1 of the prompt needs"],
    [
      '{"prompt": [{"role": "assistant", "content": "2"}]}',
      "the prompt ends with an assistant message",
    ],
    ['{"prompt": "Q"}', "there is no gold column"],
    ['{"prompt": "Q", "gold": ""}', "the gold is empty"],
    ['{"prompt": "Q", "gold": "Paris"}', 'the gold "Paris" is not a number'],
    ['{"prompt": "Q", "gold": "2,5"}', 'the gold "2,5" is not a number'],
    ['{"prompt": "café"}', "this is not UTF-8"],
  ])("%s", async (line, cause) => {
    const loading = load(Buffer.from(`${ROW}\r\n${line}\n${ROW}`, "latin1"));
    await expect(loading).rejects.toThrow(`a.jsonl, line 3: ${cause}`);
    await expect(loading).rejects.toBeInstanceOf(InputError);
  });

  test.each([
    ["b.jsonl", "b.jsonl: there is no such file"],
    [".", "it is a folder"],
    ["openai/gsm8k", "A Hub set is written hub:OWNER/NAME."],
  ])("the path %s", async (train, message) => {
    await expect(load(ROW, { train })).rejects.toThrow(message);
  });

  test("a file with no rows", async () => {
    await expect(load("")).rejects.toThrow("(data.train) has no rows");
  });

  test("a mapped column that is not there", async () => {
    const loading = load(ROW, { fields: { gold: "label" } }, OWN_REWARD);
    await expect(loading).rejects.toThrow('has "prompt", "gold"');
  });

  test("a row, line or file past its limit", async () => {
    for (const depth of [64, 100_000]) {
      const text = `{"a": ${"[".repeat(depth)}${"]".repeat(depth)}}`;
      await expect(load(text)).rejects.toThrow("limit of 64 levels");
    }
    await expect(load("x".repeat(2 ** 24 + 1))).rejects.toThrow("16,777,216");
    const train = join(folderWith({ "big.jsonl": "" }), "big.jsonl");
    truncateSync(train, 2 ** 32 + 1);
    await expect(load(ROW, { train })).rejects.toThrow("limit of 4 GiB");
  });
});

describe("the small-sums generator", () => {
  const make = (seed: number) =>
    loadJobData(loadJob("quickstart", [`seed=${seed}`]));

  test("splits every problem, once, into training and 128 held out", async () => {
    const data = await make(0);
    const rows = [...data.train, ...data.eval];
    const prompts = new Set(rows.map(({ columns }) => columns.prompt));
    expect(data.eval).toHaveLength(128);
    expect(rows).toHaveLength(30 * 30 + (30 * 31) / 2 + 12 * 12);
    expect(prompts.size).toBe(rows.length);
    for (const { messages, gold } of rows) {
      const [, left, sign, right] =
        /^(\d+) ([-+*]) (\d+) = \?$/.exec(messages[1]?.content ?? "") ?? [];
      const [a, b] = [Number(left), Number(right)];
      expect(Math.min(a, b)).toBeGreaterThanOrEqual(1);
      expect(Math.max(a, b)).toBeLessThanOrEqual(sign === "*" ? 12 : 30);
      expect(gold).toMatch(/^\d+$/);
      expect(+`${gold}`).toBe(
        { "+": a + b, "-": a - b, "*": a * b }[`${sign}`],
      );
    }
  });

  test("follows the job's seed", async () => {
    const [one, again, other] = await Promise.all([1, 1, 2].map(make));
    expect(again).toEqual(one);
    expect(other.eval).not.toEqual(one.eval);
  });
});
