import { describe, expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { upToStop, watchForStop } from "../../lib/model/stops.ts";
import { lazySpeller, loadTokenizer } from "../../lib/model/tokenizer.ts";
import { randomStream } from "../../lib/random.ts";
import { scratch } from "../setup/scratch.ts";
import oracle from "./tokenizer-oracle.json" with { type: "json" };

const QWEN = "test/fixtures/models/qwen2";

describe("a reply's text", () => {
  test.each([
    ["<a>1</a>\n\nmore</a>", ["</a>"], "<a>1</a>"],
    ["one two three", ["three", "two"], "one two"],
    ["abcd", ["abcd", "bc"], "abc"],
    ["no stop here", ["\n"], "no stop here"],
  ])("%j with the stops %j is %j", (text, stop, kept) => {
    expect(upToStop(text, { stop })).toBe(kept);
  });

  test.each([
    ['{"a": {"b": [1, {}]}}', ",\n{}"],
    ['{"text": "a } and a {"}', "}"],
    ['{"quote": "\\"}", "slash": "\\\\"}', '"}'],
    ['A 5" nail }: ```json\n{"🙂": 1}', "\n```"],
    ['{"open": {}', ""],
  ])("as JSON, %j ends before %j", (kept, rest) => {
    expect(upToStop(kept + rest, { stopAfterJson: true })).toBe(kept);
  });
});

describe.each([
  ["byte-level", () => QWEN],
  ...["Llama 2", "Metaspace"].map((style) => [
    style,
    () => scratch({ "tokenizer.json": oracle.styles[style].patch }),
  ]),
])("token by token, with a %s tokenizer", (_, folderOf) => {
  const PIECES = [" ", "a", "two", "\n", "中", "é", "🙂", "{", "}", '"', "\\"];

  test("a reply stops at the first token whose whole text so far holds a stop", () => {
    const folder = folderOf();
    const { encode } = loadTokenizer(folder);
    const spell = lazySpeller(folder);
    const random = randomStream(1);
    const draw = (length) =>
      range(length).map(() => PIECES[Math.floor(random() * PIECES.length)]);
    let stopped = 0;
    for (const trial of range(200)) {
      const pieces = draw(20);
      const ids = encode(pieces.join(""));
      const stop = [pieces.slice(9, 10 + (trial % 4)), draw(3)].map((list) =>
        list.join(""),
      );
      const stops = trial % 3 ? { stop } : { stopAfterJson: true };
      const expected = ids.findIndex((_, i) => {
        const text = `${spell(ids.slice(0, i + 1))}!`;
        return upToStop(text, stops) !== text;
      });
      const watch = watchForStop(stops, spell);
      expect(ids.findIndex(watch), pieces.join("")).toBe(expected);
      stopped += Number(expected >= 0);
    }
    expect(stopped).toBeGreaterThan(120);
  });
});

test("a special token's text can be a stop", () => {
  const { encode, controlTokens } = loadTokenizer(QWEN);
  const [special] = controlTokens;
  const ids = encode(`hi${special}there`);
  const watch = watchForStop({ stop: [special] }, lazySpeller(QWEN));
  expect(ids.findIndex(watch)).toBe(encode("hi").length);
});
