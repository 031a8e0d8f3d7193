import { describe, expect, test } from "vitest";
import { readArchitecture } from "../../lib/model/config.ts";
import { scratch } from "../setup/scratch.ts";

const BASE = {
  model_type: "llama",
  num_hidden_layers: 4,
  hidden_size: 1024,
  intermediate_size: 96,
  num_attention_heads: 64,
  vocab_size: 300,
};

const read = (changes: object) =>
  readArchitecture(scratch({ "config.json": { ...BASE, ...changes } }));

test.each([
  ["llama", { headDim: 16, kvHeads: 64, biased: [], qkNorm: false }],
  ["qwen2", { headDim: 16, kvHeads: 32, biased: ["q", "k", "v"] }],
  ["qwen3", { headDim: 128, kvHeads: 32, biased: [], qkNorm: true }],
])("%s has transformers' defaults", (model_type, expected) => {
  const shared = { family: model_type, normEpsilon: 1e-6, tiedHead: false };
  expect(read({ model_type })).toMatchObject({ ...shared, ...expected });
});

test.each([
  ["llama", "q k v o gate up down"],
  ["qwen2", "q k v"],
  ["qwen3", "q k v o"],
])("the bias switches of %s reach %s", (model_type, expected) => {
  const { biased } = read({ model_type, attention_bias: true, mlp_bias: true });
  expect(biased.join(" ")).toBe(expected);
});

describe("RoPE", () => {
  const llama3 = {
    factor: 32,
    low_freq_factor: 1,
    high_freq_factor: 4,
    original_max_position_embeddings: 8192,
  };
  // LlamaRotaryEmbedding.inv_freq: four kept, one blended and three slowed.
  const expected = [
    1.0, 0.193922758102417, 0.03760603070259094, 0.00729266507551074,
    0.000429556705057621, 8.570255886297673e-6, 1.6619674170215148e-6,
    3.2229328894572973e-7,
  ];

  test.each([
    { rope_theta: 5e5, rope_scaling: { rope_type: "llama3", ...llama3 } },
    { rope_theta: 5e5, rope_scaling: { type: "llama3", ...llama3 } },
    { rope_parameters: { rope_type: "llama3", rope_theta: 5e5, ...llama3 } },
  ])("Llama 3's equals transformers' to the bit, in form %#", (form) => {
    expect(read(form).ropeFrequencies).toEqual(expected);
  });

  test("theta is the inner value, else the outer one, else 10,000", () => {
    const middle = (changes: object) => read(changes).ropeFrequencies[4];
    const inner = { rope_parameters: { rope_theta: 16 } };
    expect(middle({ ...inner, rope_theta: 4, rope_scaling: {} })).toBe(1 / 4);
    expect(middle({ rope_theta: 4, rope_scaling: null })).toBe(1 / 2);
    expect(middle({})).toBe(Math.fround(1 / 100));
  });
});

test("a window that is off, or that no layer reaches, is accepted", () => {
  const qwen = { model_type: "qwen2", sliding_window: 64 };
  const off = { use_sliding_window: false, max_window_layers: 0 };
  const beyond = { use_sliding_window: true, max_window_layers: 4 };
  expect(read({ ...qwen, ...off }).layers).toBe(4);
  expect(read({ ...qwen, ...beyond }).layers).toBe(4);
});

test.each([
  [/model_type gemma2.*llama.*qwen2.*qwen3/, { model_type: "gemma2" }],
  [/model_type constructor/, { model_type: "constructor" }],
  [/LlamaForTokenClass/, { architectures: ["LlamaForTokenClassification"] }],
  [/"yarn"/, { rope_scaling: { type: "yarn", factor: 4 } }],
  [/"linear"/, { rope_parameters: { rope_type: "linear" } }],
  [/llama3 RoPE: factor/, { rope_scaling: { rope_type: "llama3" } }],
  [/partial_rotary_factor/, { partial_rotary_factor: 0.5 }],
  [/sliding_attention/, { use_sliding_window: true, max_window_layers: 3 }],
  [/sliding_attention/, { layer_types: ["sliding_attention"] }],
  [/"gelu"/, { hidden_act: "gelu" }],
  [/quantised with awq/, { quantization_config: { quant_method: "awq" } }],
  [/config.json: hidden_size/, { hidden_size: "wide" }],
  [/num_hidden_layers: Too big/, { num_hidden_layers: 2 ** 31 }],
  [/hidden_size: Too big/, { hidden_size: 2 ** 32 }],
  [/cannot share 5/, { num_key_value_heads: 5 }],
])("refuses with %s", (message, changes) => {
  expect(() => read(changes)).toThrow(message);
});

test("a config that is not JSON is named", () => {
  const folder = scratch({ "config.json": "<html>" });
  expect(() => readArchitecture(folder)).toThrow(/config.json cannot be read/);
});

test("a config that Git LFS has not fetched says so", () => {
  const pointer = "version https://git-lfs.github.com/spec/v1\n";
  const folder = scratch({ "config.json": pointer });
  expect(() => readArchitecture(folder)).toThrow(/config.json .*git lfs pull/);
});
