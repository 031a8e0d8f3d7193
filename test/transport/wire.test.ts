import fc from "fast-check";
import { expect, test } from "vitest";
import { Packer, unpacker } from "../../lib/transport/redis/packing.ts";
import {
  decodeOutcome,
  encodeOutcome,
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
    fc.property(fc.array(fc.oneof(...lists), { maxLength: 4 }), (sent) => {
      const packer = new Packer();
      const slots = sent.map((values) => packer.add(values));
      expect(slots.map(unpacker(packer.bytes()))).toEqual(sent);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  [[], "u8", ""],
  [[1, 0, 255], "u8", "0100ff"],
  [[256, 2 ** 32 - 1], "u32", "00010000ffffffff"],
  [[0, -0], "f32", "0000000000000080"],
  [[0.1], "f64", "9a9999999999b93f"],
])("%j is packed as %s", (values, type, hex) => {
  const packer = new Packer();
  expect(packer.add(values)).toEqual([type, 0, values.length]);
  expect(packer.bytes().toString("hex")).toBe(hex);
});

test.each([
  { mask: [1] },
  { mask: [2, 0] },
  { logprobs: [-1] },
  { actions: [1] },
  { segments: [1, 2] },
])("a group is dropped if a reply of two tokens has %j", (change) => {
  const group = groupFor(rollout("a"), [1]);
  Object.assign(group.replies[0], change);
  expect(decodeOutcome(encodeOutcome(group))).toBeNull();
});

test("no bytes are unpacked twice", () => {
  const unpack = unpacker(Buffer.alloc(8));
  unpack(["u8", 0, 8]);
  expect(() => unpack(["u8", 0, 8])).toThrow("overlap");
});

test("a damaged outcome is null, never an error", () => {
  const group = groupFor(rollout("a"), [1]);
  const { data, numbers } = encodeOutcome(group);
  expect(decodeOutcome({ data, numbers })).toEqual(group);
  for (const damage of [
    { data: data.slice(0, -1) },
    { data: data.replace("u8", "constructor") },
    { data: data.replace("u8", "f64") },
    { data: data.replace('"replies"', '"others"') },
    { numbers: numbers.subarray(1) },
  ]) {
    expect(decodeOutcome({ data, numbers, ...damage })).toBeNull();
  }
});
