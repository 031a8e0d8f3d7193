/** Model folders of a given shape, with random weights and a made-up vocabulary. */

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { at, range } from "../../lib/arrays.ts";
import { type Architecture, weightList } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { toBfloat16 } from "../../lib/model/floats.ts";
import { byteLength } from "../../lib/model/safetensors.ts";
import { streamSafetensors } from "../../lib/model/safetensors-writer.ts";
import { WEIGHTS_FILE } from "../../lib/model/weights.ts";
import { randomStream } from "../../lib/random.ts";

const QWEN3 = {
  model_type: "qwen3",
  num_key_value_heads: 8,
  head_dim: 128,
  vocab_size: 151_936,
  max_position_embeddings: 40_960,
  rope_theta: 1e6,
  tie_word_embeddings: true,
};

/** Each `config.json`. All but `tiny` have the sizes of the published model. */
const CONFIGS = {
  "Qwen3-0.6B": {
    ...QWEN3,
    num_hidden_layers: 28,
    hidden_size: 1024,
    num_attention_heads: 16,
    intermediate_size: 3072,
  },
  "Qwen3-4B": {
    ...QWEN3,
    num_hidden_layers: 36,
    hidden_size: 2560,
    num_attention_heads: 32,
    intermediate_size: 9728,
  },
  "Qwen3-8B": {
    ...QWEN3,
    num_hidden_layers: 36,
    hidden_size: 4096,
    num_attention_heads: 32,
    intermediate_size: 12_288,
    tie_word_embeddings: false,
  },
  tiny: {
    ...QWEN3,
    num_hidden_layers: 2,
    hidden_size: 32,
    num_attention_heads: 2,
    num_key_value_heads: 1,
    head_dim: 16,
    intermediate_size: 64,
    vocab_size: 64,
  },
};

export type ModelName = keyof typeof CONFIGS;

/** Every matrix is cut from one pool of so many values, at random places. */
const POOL_VALUES = 2 ** 21;
/** Uniform within this has the deviation of a new Qwen3's weights, 0.02. */
const WEIGHT_BOUND = 0.02 * Math.sqrt(3);

export async function writeConfig(
  folder: string,
  name: ModelName,
): Promise<Architecture> {
  const config = { ...CONFIGS[name], eos_token_id: 0 };
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "config.json"), JSON.stringify(config));
  return readArchitecture(folder);
}

/** It has no chat template, and takes one token for each digit of a prompt. */
export async function writeRandomModel(
  folder: string,
  name: ModelName,
): Promise<Architecture> {
  const architecture = await writeConfig(folder, name);
  const tokenizer = JSON.stringify(tokenizerOf(architecture.vocab));
  await writeFile(join(folder, "tokenizer.json"), tokenizer);

  const random = randomStream(0);
  const pool = toBfloat16(
    new Float32Array(POOL_VALUES).map(() => (2 * random() - 1) * WEIGHT_BOUND),
  );
  function* cuts(bytes: number): Generator<Uint8Array> {
    for (let left = bytes; left > 0; left -= pool.length / 2) {
      const start = 2 * Math.floor((random() * POOL_VALUES) / 2);
      yield pool.subarray(start, start + Math.min(left, pool.length / 2));
    }
  }
  const tensors = weightList(architecture).map(({ name, shape, kind }) => ({
    name,
    shape,
    dtype: "BF16" as const,
    read: () =>
      kind === "vector"
        ? toBfloat16(new Float32Array(at(shape, 0)).fill(1))
        : cuts(byteLength("BF16", shape)),
  }));
  await streamSafetensors(join(folder, WEIGHTS_FILE), tensors, {});
  return architecture;
}

/** As many entries and merges as a real one, since they take memory too. */
function tokenizerOf(size: number): object {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const words = [...letters];
  const merges: [string, string][] = [];
  const others = ["<end>", ...range(10).map(String)];
  for (let i = 0; others.length + words.length < size; i++) {
    const start = at(words, Math.floor(i / letters.length));
    const letter = at(letters, i % letters.length);
    merges.push([start, letter]);
    words.push(start + letter);
  }
  const vocab = [...others, ...words].map((token, id) => [token, id]);
  const byteLevel = { type: "ByteLevel", add_prefix_space: false };
  return {
    added_tokens: [{ id: 0, content: at(others, 0), special: true }],
    normalizer: null,
    pre_tokenizer: byteLevel,
    post_processor: null,
    decoder: byteLevel,
    model: { type: "BPE", vocab: Object.fromEntries(vocab), merges },
  };
}
