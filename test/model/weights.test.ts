import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { toFloat32 } from "../../lib/model/floats.ts";
import { writeSafetensors } from "../../lib/model/safetensors-writer.ts";
import { openWeights } from "../../lib/model/weights.ts";
import { packageRoot } from "../../lib/package.ts";
import { scratch } from "../setup/scratch.ts";

function file(header: string, data: string) {
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(header.length));
  return Buffer.concat([length, Buffer.from(header), Buffer.from(data, "hex")]);
}

// As safetensors.torch.save writes these tensors.
const FLOATS =
  '{"__metadata__":{"format":"pt"},"b":{"dtype":"BF16","shape":[2,2],"data_offsets":[0,8]},"h":{"dtype":"F16","shape":[5],"data_offsets":[8,18]}';
const HEADER = `${FLOATS},"i":{"dtype":"I8","shape":[1],"data_offsets":[18,19]}}    `;
const DATA = "803f20c049400800003c00c1ff7b0100007c01";
const SAVED = file(HEADER, DATA);

function open(files: Record<string, unknown>) {
  const weights = openWeights(scratch(files));
  onTestFinished(weights.close);
  return weights;
}

test("bf16 and f16 widen exactly, subnormals included", () => {
  const { read } = open({ "model.safetensors": SAVED });
  const values = (name: string, shape: number[]) => [
    ...toFloat32(read(name, shape)),
  ];
  expect(values("b", [2, 2])).toEqual([1, -2.5, 3.140625, 2 ** -130]);
  expect(values("h", [5])).toEqual([1, -2.5, 65504, 2 ** -24, Infinity]);
  expect(read("h", [5]).bytes.buffer.byteLength).toBe(10);
});

test("the writer gives the reference's header, padded to eight bytes", () => {
  const { read } = open({ "model.safetensors": SAVED });
  const path = join(scratch(), "out.safetensors");
  const tensors = { b: read("b", [2, 2]), h: read("h", [5]) };
  writeSafetensors(path, tensors, { format: "pt" });
  const header = `${FLOATS}}`.padEnd(144);
  expect(readFileSync(path)).toEqual(file(header, DATA.slice(0, -2)));
});

test("every tensor of a sharded checkpoint is found", () => {
  const folder = join(packageRoot, "test/fixtures/models/qwen2");
  const index = join(folder, "model.safetensors.index.json");
  const { weight_map } = JSON.parse(readFileSync(index, "utf8"));
  const weights = openWeights(folder);
  onTestFinished(weights.close);
  expect(new Set(Object.values(weight_map)).size).toBeGreaterThan(1);
  expect(Object.keys(weight_map).filter((n) => !weights.has(n))).toEqual([]);
  expect(weights.has("constructor")).toBe(false);
});

describe("faults are named", () => {
  test("in a tensor", () => {
    const { read } = open({ "model.safetensors": SAVED });
    expect(() => read("b", [4])).toThrow(/b has shape \[2, 2\].*\[4\]/);
    expect(() => read("i", [1])).toThrow(/i is I8/);
    expect(() => read("x", [1])).toThrow(/have no x/);
  });

  test.each([
    [/has 226 bytes of 227/, SAVED.subarray(0, -1)],
    [/ends early/, ""],
    [/does not start with a safetensors header/, "<!DOCTYPE html>"],
    [/git lfs pull/, "version https://git-lfs.github.com/spec/v1"],
    [/overlap/, file(HEADER.replace("[8,18]", "[6,16]"), DATA)],
    [/model.safetensors cannot be read/, file("{oops", "")],
  ])("in a file: %s", (message, content) => {
    expect(() => open({ "model.safetensors": content })).toThrow(message);
  });

  test.each([
    [/own folder/, "../other.safetensors"],
    [/own folder/, "/other.safetensors"],
    [/lacks second.safetensors/, "second.safetensors"],
  ])("in an index: %s", (message, shard) => {
    const index = { weight_map: { b: shard } };
    expect(() => open({ "model.safetensors.index.json": index })).toThrow(
      message,
    );
  });
});
