import fc from "fast-check";
import { expect, test } from "vitest";
import {
  decodeOutcome,
  encodeOutcome,
  packNumbers,
  unpackNumbers,
} from "../../lib/transport/redis/wire.ts";
import { groupFor, rollout } from "./messages.ts";

test("any numbers come back exactly", () => {
  const kinds = [
    fc.nat(300),
    fc.nat(70_000),
    fc.integer(),
    fc.float(),
    fc.double(),
  ];
  const lists = [...kinds, fc.oneof(...kinds)].map((kind) => fc.array(kind));
  fc.assert(
    fc.property(fc.oneof(...lists), (values) => {
      expect(unpackNumbers(packNumbers(values))).toEqual(values);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  [[], "u8:"],
  [[1, 0, 255], "u8:AQD/"],
  [[1, 256], "u16:AQAAAQ=="],
  [[65_536], "u32:AAABAA=="],
  [[0, -0], "f32:AAAAAAAAAIA="],
  [[0.1], "f64:mpmZmZmZuT8="],
])("%j is packed as %s", (values, text) => {
  expect(packNumbers(values)).toBe(text);
});

test("a damaged outcome is null, never an error", () => {
  const text = encodeOutcome(groupFor(rollout("a"), [1]));
  expect(decodeOutcome(text)).toEqual(groupFor(rollout("a"), [1]));
  for (const damaged of [
    text.slice(0, -1),
    text.replace("u8:", "u9:"),
    text.replace("u8:", "constructor:"),
    text.replace("u8:", "f64:"),
    text.replace('"replies"', '"others"'),
  ]) {
    expect(decodeOutcome(damaged)).toBeNull();
  }
});
