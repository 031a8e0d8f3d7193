import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lora } from "../../lib/job/sections/weights.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import {
  peftBaseModel,
  readPeftAdapter,
  writePeftAdapter,
} from "../../lib/model/peft.ts";
import {
  openSafetensors,
  type StoredTensor,
} from "../../lib/model/safetensors.ts";
import { writeSafetensors } from "../../lib/model/safetensors-writer.ts";
import { packageRoot } from "../../lib/package.ts";
import { givenAdapter } from "../../services/learner/given-adapter.ts";
import { scratch } from "../setup/scratch.ts";

const FIXTURES = join(packageRoot, "test/fixtures");
const architecture = readArchitecture(join(FIXTURES, "models/qwen2"));
const { hidden, layers, kvHeads, headDim } = architecture;
const valueOutputs = kvHeads * headDim;

function tensorsIn(folder: string) {
  const file = openSafetensors(join(folder, "adapter_model.safetensors"));
  onTestFinished(file.close);
  return Object.fromEntries(file.names.map((name) => [name, file.read(name)]));
}

/** A of 1 in bf16 and B of 2 in f16, at rank 4, on one layer's `v_proj`. */
function valueAdapter(layer: number): Record<string, StoredTensor> {
  const name = `base_model.model.model.layers.${layer}.self_attn.v_proj`;
  const filled = (bits: number, count: number) =>
    new Uint8Array(new Uint16Array(4 * count).fill(bits).buffer);
  return {
    [`${name}.lora_A.weight`]: {
      dtype: "BF16",
      shape: [4, hidden],
      bytes: filled(0x3f80, hidden),
    },
    [`${name}.lora_B.weight`]: {
      dtype: "F16",
      shape: [valueOutputs, 4],
      bytes: filled(0x4000, valueOutputs),
    },
  };
}

const WHOLE = { ...valueAdapter(0), ...valueAdapter(1) };
const VALUES = new Float32Array(4 * (hidden + valueOutputs))
  .fill(1)
  .fill(2, 4 * hidden);

function read(options: object, tensors = WHOLE) {
  const config = { peft_type: "LORA", r: 4, target_modules: ["v_proj"] };
  const folder = scratch({ "adapter_config.json": { ...config, ...options } });
  writeSafetensors(join(folder, "adapter_model.safetensors"), tensors);
  return readPeftAdapter(folder, architecture);
}

test("an adapter that PEFT saved is written back with the same tensors", () => {
  const original = join(FIXTURES, "oracle/qwen2/adapter");
  const copy = scratch();
  const base = { name: "owner/model", revision: "abc" };
  const adapter = readPeftAdapter(original, architecture);
  writePeftAdapter(copy, adapter, architecture, base);

  expect(tensorsIn(copy)).toEqual(tensorsIn(original));
  expect(peftBaseModel(copy)).toEqual(base);
  const config = (folder: string) =>
    JSON.parse(readFileSync(join(folder, "adapter_config.json"), "utf8"));
  const { peft_type, task_type, r, lora_alpha, bias } = config(original);
  expect(config(copy)).toMatchObject({
    peft_type,
    task_type,
    r,
    lora_alpha,
    bias,
  });
});

test("one target in half precision is read, with PEFT's default alpha", () => {
  expect(read({})).toEqual({
    rank: 4,
    alpha: 8,
    targets: ["v"],
    layers: Array(layers).fill(VALUES),
  });
});

test("rsLoRA scales by alpha over the root of the rank", () => {
  const { alpha, rank } = read({ use_rslora: true, lora_alpha: 6 });
  expect(alpha / rank).toBe(3);
});

test("a layer is left alone only if the config says so", () => {
  const adapter = read({ layers_to_transform: [1] }, valueAdapter(1));
  expect(adapter.layers).toEqual([VALUES.map(() => 0), VALUES]);
  expect(() => read({}, valueAdapter(1))).toThrow(/no tensor .*layers\.0/);
});

test("an adapter for another model is refused", () => {
  const deeper = { ...WHOLE, ...valueAdapter(layers) };
  expect(() => read({}, deeper)).toThrow(/layers\.2.* cannot be applied/);
  expect(() => read({ r: 8 })).toThrow(/has shape \[4, /);
});

test.each([
  ["peft_type", "IA3"],
  ["use_dora", true],
  ["bias", "all"],
  ["modules_to_save", ["lm_head"]],
  ["alpha_pattern", { v_proj: 2 }],
  ["init_lora_weights", "pissa_niter_4"],
])("%s is refused by name", (option, value) => {
  expect(() => read({ [option]: value })).toThrow(`cannot honour ${option}`);
});

test("targets, dropout and rsLoRA are written as PEFT names them, and read back exactly", () => {
  const settings = {
    rank: 7,
    alpha: 13,
    targets: ["v_proj", "q_proj"],
    rslora: true,
  };
  const adapter = initialAdapter(architecture, settings, 0);
  const folder = scratch();
  writePeftAdapter(folder, { ...adapter, dropout: 0.1 }, architecture, {
    name: "a/b",
    revision: null,
  });
  expect(
    JSON.parse(readFileSync(join(folder, "adapter_config.json"), "utf8")),
  ).toMatchObject({
    r: 7,
    lora_alpha: 13,
    use_rslora: true,
    lora_dropout: 0.1,
    target_modules: ["q_proj", "v_proj"],
  });
  expect(adapter.alpha / adapter.rank).toBeCloseTo(13 / Math.sqrt(7), 12);
  expect(readPeftAdapter(folder, architecture)).toEqual(adapter);
});

test("a job may leave a starting adapter's shape out, or repeat it, but not contradict it", () => {
  const from = join(FIXTURES, "oracle/qwen2/adapter");
  const given = (options) =>
    givenAdapter(lora.parse({ from, ...options }), architecture);
  expect(given({})).toEqual(given({ rank: 4, alpha: 8 }));
  for (const wrong of [
    { rank: 5 },
    { alpha: 9 },
    { rslora: true },
    { targets: ["q_proj"] },
  ]) {
    expect(() => given(wrong)).toThrow(`lora.${Object.keys(wrong)} is`);
  }
  expect(() => given({ from: FIXTURES })).toThrow("has no adapter_config.json");
});
