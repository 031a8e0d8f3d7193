/** LoRA adapters on disk, as PEFT and vLLM read them. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { range } from "../arrays.ts";
import { InputError } from "../errors.ts";
import {
  type Adapter,
  type AdapterMatrix,
  adapterLayout,
  adapterShape,
  MAX_RANK,
} from "./adapter.ts";
import {
  type Architecture,
  PROJECTIONS,
  projectionName,
} from "./architecture.ts";
import { fromFloat32, toFloat32 } from "./floats.ts";
import { readJsonFile } from "./json-file.ts";
import { openSafetensors, type StoredTensor } from "./safetensors.ts";
import { writeSafetensors } from "./safetensors-writer.ts";

export interface BaseModel {
  name: string;
  revision: string | null;
}

export const ADAPTER_CONFIG = "adapter_config.json";
const ADAPTER_WEIGHTS = "adapter_model.safetensors";

const configSchema = z.looseObject({
  peft_type: z.string(),
  base_model_name_or_path: z.string().nullish(),
  revision: z.string().nullish(),
  r: z.int().positive().max(MAX_RANK).default(8),
  lora_alpha: z.number().default(8),
  use_rslora: z.boolean().nullish(),
  bias: z.string().default("none"),
  init_lora_weights: z.union([z.boolean(), z.string()]).nullish(),
});

/** Options that make an adapter more than two matrices for each projection. */
const UNSUPPORTED_OPTIONS = [
  "use_dora",
  "use_qalora",
  "use_bdlora",
  "lora_bias",
  "rank_pattern",
  "alpha_pattern",
  "modules_to_save",
  "layer_replication",
  "target_parameters",
  "trainable_token_indices",
  "alora_invocation_tokens",
  "arrow_config",
  "kasa_config",
];

/** These starts also rewrite the base weights, which the adapter then needs. */
const REWRITES_BASE = /^(pissa|olora|corda|astra|loftq|lora_ga)/i;

/** Into a folder that exists: making it could bring back a fenced writer's. */
export function writePeftAdapter(
  folder: string,
  adapter: Adapter,
  architecture: Architecture,
  base: BaseModel,
): void {
  const { matrices } = adapterLayout(architecture, adapter);
  const tensors: Record<string, StoredTensor> = {};
  for (const [layer, values] of adapter.layers.entries()) {
    for (const matrix of matrices) {
      const { offset, size, shape } = matrix;
      const part = values.subarray(offset, offset + size);
      tensors[tensorName(layer, matrix)] = fromFloat32(part, shape);
    }
  }
  const { rank, alpha, rslora = false, dropout = 0 } = adapter;
  const config = {
    peft_type: "LORA",
    task_type: "CAUSAL_LM",
    base_model_name_or_path: base.name,
    revision: base.revision,
    r: rank,
    lora_alpha: rslora ? peftAlpha(alpha, rank) : alpha,
    target_modules: adapter.targets.map((target) => `${target}_proj`),
    lora_dropout: dropout,
    bias: "none",
    use_rslora: rslora,
    inference_mode: true,
  };
  writeSafetensors(join(folder, ADAPTER_WEIGHTS), tensors, { format: "pt" });
  writeFileSync(
    join(folder, ADAPTER_CONFIG),
    `${JSON.stringify(config, null, 2)}\n`,
    { flush: true },
  );
}

/** The tensors say what is adapted; a layer that has none keeps zeros. */
export function readPeftAdapter(
  folder: string,
  architecture: Architecture,
): Adapter {
  const config = readLoraConfig(folder);
  const path = join(folder, ADAPTER_WEIGHTS);
  const file = openSafetensors(path);
  try {
    const unread = new Set(file.names);
    const stored = (module: string): boolean =>
      file.names.some((name) => name.includes(module));
    const shape = adapterShape({
      rank: config.r,
      alpha: config.lora_alpha,
      targets: PROJECTIONS.map((name) => `${name}_proj` as const).filter(
        (name) => stored(`.${name}.lora_`),
      ),
      rslora: config.use_rslora ?? false,
    });
    const layout = adapterLayout(architecture, shape);
    const sparse = config.layers_to_transform != null || config.exclude_modules;
    const byName = z.array(z.string().regex(/^\w+$/));
    const everyLayer =
      !sparse && byName.safeParse(config.target_modules).success;

    const layers = range(architecture.layers).map((layer) => {
      const values = new Float32Array(layout.size);
      for (const matrix of layout.matrices) {
        const module = `.${projectionName(layer, matrix.projection)}.`;
        if (!everyLayer && !stored(module)) continue;
        const name = tensorName(layer, matrix);
        values.set(toFloat32(file.read(name, matrix.shape)), matrix.offset);
        unread.delete(name);
      }
      return values;
    });
    const [extra] = unread;
    if (extra !== undefined) {
      throw new InputError(
        `${path}: ${extra} cannot be applied. An adapter may hold only LoRA matrices for the attention and MLP projections of this model's ${architecture.layers} layers.`,
      );
    }
    if (shape.targets.length === 0)
      throw new InputError(`${path} has no tensors.`);
    return { ...shape, layers };
  } finally {
    file.close();
  }
}

export function peftBaseModel(folder: string): BaseModel {
  const file = join(folder, ADAPTER_CONFIG);
  const config = readJsonFile(file, configSchema);
  if (!config.base_model_name_or_path) {
    throw new InputError(
      `${file} names no base model. Set base_model_name_or_path there.`,
    );
  }
  return {
    name: config.base_model_name_or_path,
    revision: config.revision ?? null,
  };
}

/** The shortest number that gives `alpha` back, so that a resume scales alike. */
function peftAlpha(alpha: number, rank: number): number {
  const root = Math.sqrt(rank);
  const roundings = range(17).map((n) =>
    Number((alpha / root).toPrecision(n + 1)),
  );
  return roundings.find((value) => value * root === alpha) ?? alpha / root;
}

function readLoraConfig(folder: string): z.infer<typeof configSchema> {
  const file = join(folder, ADAPTER_CONFIG);
  const config = readJsonFile(file, configSchema);
  const refused = [
    ...(config.peft_type.toUpperCase() === "LORA" ? [] : ["peft_type"]),
    ...(config.bias === "none" ? [] : ["bias"]),
    ...(REWRITES_BASE.test(String(config.init_lora_weights))
      ? ["init_lora_weights"]
      : []),
    ...UNSUPPORTED_OPTIONS.filter((option) => isSet(config[option])),
  ].map(
    (option) => `${option}: ${JSON.stringify(config[option]).slice(0, 100)}`,
  );
  if (refused.length > 0) {
    throw new InputError(
      `${file}: Cohort reads plain LoRA, and cannot honour ${refused.join(", ")}. Merge the adapter into its model with PEFT, and use that model.`,
    );
  }
  return config;
}

function isSet(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.keys(value).length > 0
    : Boolean(value);
}

function tensorName(
  layer: number,
  { projection, factor }: AdapterMatrix,
): string {
  const module = projectionName(layer, projection);
  return `base_model.model.${module}.lora_${factor}.weight`;
}
