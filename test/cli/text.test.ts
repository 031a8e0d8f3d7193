import fc from "fast-check";
import { expect, it } from "vitest";
import { excerpt, inert } from "../../cli/terminal/text.ts";
import { duration } from "../../lib/figures.ts";

it("spells out what a terminal would obey, and keeps other text", () => {
  expect(inert("a\u001b[2J\r\u009b\u202e\u0007")).toBe(
    "a\\u001b[2J\\u000d\\u009b\\u202e\\u0007",
  );
  const plain = "答え\n\t👩‍👩‍👧 é";
  expect(inert(plain)).toBe(plain);
});

it("leaves JSON meaning the same", () => {
  const unit = fc.constantFrom(
    "\\",
    "\u009b",
    "\u007f",
    "\u001b",
    "\u2066",
    "u",
  );
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(JSON.parse(inert(JSON.stringify(text)))).toBe(text);
    }),
    { seed: 1 },
  );
});

it("shortens a reply to one line that keeps its end", () => {
  expect(excerpt("one\n two", 20)).toBe("one two");
  expect(excerpt("So first we add, and the answer is 42", 19)).toBe(
    "So first … er is 42",
  );
});

it.each([
  [0.42, "0.4s"],
  [9.96, "10s"],
  [59.6, "1m00s"],
  [185, "3m05s"],
  [7380, "2h03m"],
])("writes %d seconds as %s", (seconds, text) => {
  expect(duration(seconds)).toBe(text);
});
