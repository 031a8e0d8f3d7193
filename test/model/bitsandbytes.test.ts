import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withScratchFolder } from "../../bench/scratch.ts";
import { readNf4, storedNf4Names } from "../../lib/model/bitsandbytes.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { nf4Bytes } from "../../lib/model/nf4.ts";
import { openWeights } from "../../lib/model/weights.ts";

const FOLDER = join(import.meta.dirname, "../fixtures/models/llama-nf4");
const NAME = "model.layers.0.self_attn.q_proj.weight";
const STATE = `${NAME}.quant_state.bitsandbytes__nf4`;

/** Reads the matrix with one of its tensors' bytes replaced. */
function readWith(changed, bytes, shape = [64, 56]) {
  const file = openWeights(FOLDER);
  const readBytes = (name) =>
    name === changed ? { bytes } : file.readBytes(name);
  try {
    return readNf4({ ...file, readBytes }, NAME, shape);
  } finally {
    file.close();
  }
}

test("the planned size of a matrix is that of its parts", () => {
  const { blocks, levels, steps, groups } = readWith(null, null);
  const parts = [blocks, levels, steps, groups].map(
    ({ byteLength }) => byteLength,
  );
  expect(nf4Bytes(64 * 56)).toBe(parts.reduce((a, b) => a + b, 4));
});

test("skipped modules are not planned as 4-bit", () => {
  const names = storedNf4Names(FOLDER, readArchitecture(FOLDER));
  expect([names.size, names.has(NAME)]).toEqual([11, true]);
});

test.each([
  [NAME, Buffer.alloc(9), /q_proj.weight has 9 bytes, not 1792/],
  [`${NAME}.absmax`, Buffer.alloc(1), /absmax has 1 bytes, not 56/],
  [STATE, Buffer.from("{"), /bitsandbytes__nf4 is not JSON/],
  [
    STATE,
    Buffer.from('{"shape": [64, 56], "blocksize": 128}'),
    /blocksize.*only blocks of 64/,
  ],
  [
    STATE,
    Buffer.from('{"shape": [56, 64], "blocksize": 64}'),
    /shape \[56, 64\].*calls for \[64, 56\]/,
  ],
])("a fault in %s is named", (name, bytes, message) => {
  expect(() => readWith(name, bytes)).toThrow(message);
});

test.each([
  [{ bnb_4bit_quant_type: "fp4" }, "bitsandbytes fp4"],
  [{ load_in_4bit: false, load_in_8bit: true }, "bitsandbytes int8"],
])("%j is refused by name", (change, method) =>
  withScratchFolder(async (folder) => {
    const config = JSON.parse(
      readFileSync(join(FOLDER, "config.json"), "utf8"),
    );
    Object.assign(config.quantization_config, change);
    writeFileSync(join(folder, "config.json"), JSON.stringify(config));
    expect(() => readArchitecture(folder)).toThrow(`quantised with ${method}`);
  }),
);
