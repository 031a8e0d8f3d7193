/**
 * Reads `config.json` as transformers 4 or 5 writes it. Whatever would change the
 * model's output, and the engine does not do, is refused by name.
 */

import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../errors.ts";
import type { Architecture } from "./architecture.ts";
import { FAMILIES, type Family } from "./families.ts";
import { checkJson, readJsonFile } from "./json-file.ts";
import { ropeFrequencies, ropeKeys } from "./rope.ts";

/** Far over any model's, so that a wrong number is refused before it is allocated. */
const size = z
  .int()
  .positive()
  .max(2 ** 24);
const word = z.string().max(100);

const identitySchema = z.looseObject({
  model_type: word.nullish(),
  architectures: z.array(word).nullish(),
});

const configSchema = ropeKeys.extend({
  num_hidden_layers: size.max(2 ** 10),
  hidden_size: size.max(2 ** 17),
  intermediate_size: size,
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.max(2 ** 16).nullish(),
  vocab_size: size,
  max_position_embeddings: z.int().positive().nullish(),
  rms_norm_eps: z.number().nonnegative().default(1e-6),
  hidden_act: word.default("silu"),
  tie_word_embeddings: z.boolean().default(false),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  use_sliding_window: z.boolean().nullish(),
  sliding_window: z.int().nullable().default(4096),
  max_window_layers: z.int().nullish(),
  layer_types: z.array(word).nullish(),
  quantization_config: z
    .object({
      quant_method: word.default("an unnamed method"),
      load_in_4bit: z.boolean().default(false),
      bnb_4bit_quant_type: word.default("fp4"),
    })
    .nullish(),
});

type Config = z.infer<typeof configSchema>;

/** `model` is what messages call the model, where its folder says little. */
export function readArchitecture(
  folder: string,
  model: string = folder,
): Architecture {
  const place = join(model, "config.json");
  const json = readJsonFile(join(folder, "config.json"), identitySchema);
  const [name, family] = familyOf(model, json);
  const config = checkJson(place, json, configSchema);
  const unsupported = unsupportedFeature(config);
  if (unsupported) throw new InputError(`${place}: ${unsupported}`);

  const { defaults } = family;
  const heads = config.num_attention_heads;
  // An explicit null means one KV head for each head, in every family.
  const kvHeads =
    config.num_key_value_heads === undefined
      ? (defaults.kvHeads ?? heads)
      : (config.num_key_value_heads ?? heads);
  const headDim =
    config.head_dim ??
    defaults.headDim ??
    Math.floor(config.hidden_size / heads);
  if (heads % kvHeads !== 0) {
    throw new InputError(
      `${place}: ${heads} attention heads cannot share ${kvHeads} key-value heads evenly.`,
    );
  }
  if (headDim === 0 || headDim % 2 !== 0) {
    throw new InputError(
      `${place}: RoPE needs an even head_dim, not ${headDim}.`,
    );
  }
  const context = config.max_position_embeddings ?? defaults.context;
  return {
    family: name,
    layers: config.num_hidden_layers,
    hidden: config.hidden_size,
    heads,
    kvHeads,
    headDim,
    mlp: config.intermediate_size,
    vocab: config.vocab_size,
    context,
    normEpsilon: config.rms_norm_eps,
    tiedHead: config.tie_word_embeddings,
    biased: family.biased({
      attention: config.attention_bias,
      mlp: config.mlp_bias,
    }),
    qkNorm: family.qkNorm,
    ropeFrequencies: ropeFrequencies(place, config, { headDim, context }),
    ...(config.quantization_config && { quantized: true }),
  };
}

function familyOf(
  model: string,
  { model_type: type, architectures }: z.infer<typeof identitySchema>,
): [name: string, family: Family] {
  const family = FAMILIES.get(type ?? "");
  const classes = architectures ?? [];
  if (type && family) {
    if (classes.length === 0 || classes.includes(family.className)) {
      return [type, family];
    }
  }
  const found = [`model_type ${type ?? "missing"}`, ...classes].join(", ");
  const supported = [...FAMILIES].map(
    ([name, { className }]) => `${name} (${className})`,
  );
  throw new InputError(
    `${model} has an architecture that Cohort does not support (${found}). Choose a model of one of these: ${supported.join(", ")}.`,
  );
}

function quantization({ quantization_config: method }: Config): string | null {
  if (!method) return null;
  if (method.quant_method !== "bitsandbytes") return method.quant_method;
  return `bitsandbytes ${method.load_in_4bit ? method.bnb_4bit_quant_type : "int8"}`;
}

function unsupportedFeature(config: Config): string | undefined {
  const method = quantization(config);
  if (method && method !== "bitsandbytes nf4") {
    return `the checkpoint is quantised with ${method}, which is not supported. Use the model's bf16, f16, f32 or bitsandbytes nf4 weights.`;
  }
  if (!["silu", "swish"].includes(config.hidden_act)) {
    return `hidden_act "${config.hidden_act}" is not supported. Only silu is.`;
  }
  // Qwen's configs name a window even when it is switched off.
  const windowed =
    config.use_sliding_window &&
    config.sliding_window !== null &&
    (config.max_window_layers ?? 28) < config.num_hidden_layers;
  const layerTypes =
    config.layer_types ?? (windowed ? ["sliding_attention"] : []);
  const other = layerTypes.find((type) => type !== "full_attention");
  return (
    other && `layers with ${other} are not supported. Only full attention is.`
  );
}
