import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { range, sum } from "../../lib/arrays.ts";
import { dataOrder } from "../../lib/data/order.ts";
import { mixed } from "../../lib/data/pool.ts";
import { folderWith } from "../job/scratch.ts";
import { jsonLines, loadFiles, promptsOf } from "./load.ts";

const made = vi.hoisted(() => ({ times: 0 }));

vi.mock("../../recipes/generators.ts", () => ({
  GENERATORS: {
    counting: async () => ({
      options: z.strictObject({ rows: z.int().default(Infinity) }),
      *rows({ options, seed, file }) {
        made.times++;
        for (let i = 0; i < options.rows; i++) {
          yield { prompt: `${file?.text ?? ""}${seed + i}`, gold: i };
        }
      },
    }),
  },
}));
vi.mock("../../recipes/converters.ts", () => ({
  CONVERTERS: {
    even: async () => (row) => {
      if (row.gold === 9) throw new Error("nine");
      return row.gold % 2 ? null : { ...row, prompt: `${row.prompt}!` };
    },
  },
}));

const names = (letter, count) => range(count).map((i) => `${letter}${i}`);
const file = (prompts) =>
  jsonLines(prompts.map((prompt, gold) => ({ prompt, gold })));
const FILES = {
  "a.jsonl": file(names("a", 20)),
  "b.jsonl": file(names("b", 4)),
};

describe("holding rows out", () => {
  const split = async (heldOut, rest = {}, files = FILES) => {
    const data = await loadFiles(files, { heldOut }, rest);
    return { train: promptsOf(data.train), eval: promptsOf(data.eval) };
  };

  test.each([
    [0, 0],
    [0.25, 5],
    [0.01, 1],
    [3, 3],
  ])("by %d parts the rows into %d and the rest", async (heldOut, count) => {
    const { train, eval: held } = await split(heldOut);
    expect(held).toHaveLength(count);
    expect(train).toEqual(
      names("a", 20).filter((name) => !held.includes(name)),
    );
  });

  test("follows its own seed, or else the job's", async () => {
    const own = { share: 0.25, seed: 67 };
    expect(await split(own, { seed: 1 })).toEqual(await split(own));
    expect(await split(0.25, { seed: 67 })).toEqual(await split(own));
    expect(await split(0.25)).not.toEqual(await split(own));
  });

  test("keeps a repeated prompt on one side", async () => {
    const files = { "a.jsonl": FILES["a.jsonl"].repeat(3) };
    const { train, eval: held } = await split(0.25, {}, files);
    expect([train.length, held.length]).toEqual([45, 5]);
    expect(train.filter((name) => held.includes(name))).toEqual([]);
  });

  test("comes before the limits, and is the same for evaluation alone", async () => {
    const whole = await split(0.25);
    const args = [FILES, { heldOut: 0.25, limit: 4 }, { eval: { limit: 2 } }];
    const data = await loadFiles(...args);
    expect(promptsOf(data.train)).toEqual(whole.train.slice(0, 4));
    expect(promptsOf(data.eval)).toEqual(whole.eval.slice(0, 2));
    const alone = await loadFiles(...args, { heldOutOnly: true });
    expect([alone.train, alone.eval]).toEqual([[], data.eval]);
  });

  test("must leave some, and says if data.eval overrules it", async () => {
    await expect(split(20)).rejects.toThrow("would leave none to train on");
    const data = await loadFiles(FILES, { heldOut: 0.5, eval: "b.jsonl" });
    expect([data.train.length, data.notices]).toEqual([
      20,
      ["data.heldOut is not used, because data.eval is set."],
    ]);
  });
});

describe("a job of SFT alone", () => {
  const alone = { steps: 0, sft: { data: "a.jsonl" } };

  test("has the hash that it will have with more steps", async () => {
    const before = await loadFiles(FILES, { train: "b.jsonl" }, alone);
    const more = { ...alone, steps: 2 };
    const after = await loadFiles(FILES, { train: "b.jsonl" }, more);
    expect([before.train.length, after.train.length]).toEqual([0, 4]);
    expect(after.hash).toBe(before.hash);
  });

  test("needs no golds, and may name a column of whole chats", async () => {
    const chat = ["user", "assistant"].map((role) => ({ role, content: "Hi" }));
    const data = { path: "c.jsonl", fields: { prompt: "chat" } };
    const files = { "c.jsonl": jsonLines([{ chat }]) };
    const rest = { steps: 0, sft: { data } };
    const { sft } = await loadFiles(files, { train: undefined }, rest);
    expect(sft).toMatchObject([{ messages: chat }]);
  });

  test("is not trained on the rows that are split off", async () => {
    const data = await loadFiles(FILES, { heldOut: 5 }, alone);
    const trained = data.sft.map(({ messages }) => messages[0].content);
    expect([...trained, ...promptsOf(data.eval)].sort()).toEqual(
      names("a", 20).sort(),
    );
  });

  test("keeps the training rows that a percentile is taken from", async () => {
    const data = { maxPromptTokens: { percentile: 90 } };
    expect((await loadFiles(FILES, data, alone)).train).toHaveLength(20);
  });
});

test("a limit stops reading before a later fault", async () => {
  const files = { "a.jsonl": `${FILES["b.jsonl"]}{oops` };
  expect((await loadFiles(files, { limit: 4 })).train).toHaveLength(4);
  const train = { path: "a.jsonl", limit: 2 };
  expect((await loadFiles(files, { train, limit: 3 })).train).toHaveLength(2);
});

describe("held-out prompts that are also training prompts", () => {
  const files = {
    "a.jsonl": file(["x", "Café", "y", "Café"]),
    "b.csv": "question,answer\nz,1\nCafe\u0301,2",
  };

  test("are counted and placed", async () => {
    const { train, notices } = await loadFiles(files, { eval: "b.csv" });
    expect(train).toHaveLength(4);
    expect(notices).toEqual([
      expect.stringMatching(
        /^1 of 2 held-out prompts are also training prompts.* b\.csv, line 3, which is also a\.jsonl, line 2\./,
      ),
    ]);
  });

  test("are dropped on request, from SFT too", async () => {
    const data = { eval: "b.csv", overlap: "drop" };
    const loaded = await loadFiles(files, data, { sft: { data: "a.jsonl" } });
    expect(promptsOf(loaded.train)).toEqual(["x", "y"]);
    expect(loaded.sft).toHaveLength(2);
    expect(loaded.notices[0]).toContain("2 whose prompts are held out");
  });
});

describe("a mixture", () => {
  const mix = async (train) =>
    promptsOf((await loadFiles(FILES, { train })).train);
  const weighted = (a, b) => [
    { path: "a.jsonl", weight: a, limit: 6 },
    { path: "b.jsonl", weight: b },
  ];

  test("without weights joins its sources", async () => {
    expect(await mix(["b.jsonl", "a.jsonl"])).toEqual([
      ...names("b", 4),
      ...names("a", 20),
    ]);
  });

  test("repeats a source to give it its share", async () => {
    const prompts = await mix(weighted(1, 1));
    expect(prompts.join(" ")).toBe("a0 b0 a1 b1 a2 b2 a3 b3 a4 b0 a5 b1");
    const part = await mix({ sources: weighted(3, 1), limit: 4 });
    expect(part.toSorted()).toEqual(["a0", "a1", "a2", "b0"]);
  });

  test("says how often a small source is repeated", async () => {
    const { notices } = await loadFiles(FILES, { train: weighted(1, 2) });
    expect(notices).toEqual([
      expect.stringContaining("data.train.sources.1 is taken about 3 times"),
    ]);
  });

  test("has every row, and its weights in every first part", () => {
    const size = fc.integer({ min: 1, max: 12 });
    const part = fc.record({ size, weight: size });
    fc.assert(
      fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), (drawn) => {
        const parts = drawn.map(({ size, weight }, source) => {
          const rows = range(size).map((index) => ({ source, index }));
          return { pool: { rows, keys: range(size) }, weight };
        });
        const rows = [...mixed(parts, Infinity, "").rows];
        expect(new Set(rows).size).toBe(sum(drawn.map(({ size }) => size)));
        const total = sum(drawn.map(({ weight }) => weight));
        const owed = drawn.map(() => 0);
        let worst = 0;
        for (const { source } of rows) {
          for (const [i, { weight }] of drawn.entries())
            owed[i] += weight / total;
          owed[source]--;
          worst = Math.max(worst, ...owed.map(Math.abs));
        }
        expect(worst).toBeLessThan(1.5);
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test("is refused at once if it would be huge, or has some weights", async () => {
    await expect(mix(weighted(1, 1e-9))).rejects.toThrow("limit of 10,000,000");
    await expect(async () => mix(weighted(1, undefined))).rejects.toThrow(
      "data.train.sources must give a weight to every source, or to none.",
    );
  });
});

describe("a generator", () => {
  const counting = (more) => ({ type: "generator", name: "counting", ...more });

  test("makes up for the rows that are held out", async () => {
    const train = counting({ limit: 4 });
    const heldOut = counting({ seed: 1, options: { rows: 2 } });
    const data = await loadFiles({}, { train, eval: heldOut });
    expect(promptsOf(data.eval)).toEqual(["1", "2"]);
    expect(promptsOf(data.train)).toEqual(["0", "3", "4", "5"]);
  });

  test("names an option that it lacks", async () => {
    const train = counting({ options: { row: 1 } });
    await expect(loadFiles({}, { train })).rejects.toThrow(
      /counting generator refuses .*"row".* Its options are rows\./,
    );
  });

  test("has its cache keyed by its options, seed and file", async () => {
    const cache = folderWith({});
    vi.stubEnv("COHORT_CACHE_DIR", cache);
    onTestFinished(() => void vi.unstubAllEnvs());
    const make = async (text, rows, seed) => {
      const train = counting({ cache: true, path: "t", options: { rows } });
      return (await loadFiles({ t: text }, { train }, { seed })).train;
    };
    made.times = 0;
    expect(await make("x", 2, 0)).toEqual(await make("x", 2, 0));
    expect(made.times).toBe(1);
    expect(promptsOf(await make("\uFEFFy", 2, 0))).toEqual(["y0", "y1"]);
    expect(promptsOf(await make("x", 1, 0))).toEqual(["x0"]);
    expect(promptsOf(await make("x", 2, 5))).toEqual(["x5", "x6"]);
    expect(readdirSync(join(cache, "data"))).toHaveLength(4);
  });
});

test("a converter rewrites rows, drops them aloud, and fails by place", async () => {
  const convert = (path) =>
    loadFiles(FILES, { train: { path, convert: "even" } });
  const { train, notices } = await convert("b.jsonl");
  expect(promptsOf(train)).toEqual(["b0!", "b2!"]);
  expect(notices[0]).toContain("Left out of its 4 rows: 2 that even drops.");
  await expect(convert("a.jsonl")).rejects.toThrow(
    "a.jsonl, line 10: even cannot convert the row: nine",
  );
});

test("rows that are not shuffled come in the file's order in every pass", () => {
  expect(
    range(7)
      .map(dataOrder([..."abc"], 0, false))
      .join(""),
  ).toBe("abcabca");
});
