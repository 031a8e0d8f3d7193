/** Folders that transformers and PEFT load: a whole model in shards, or an adapter. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { sum } from "../arrays.ts";
import type { Adapter } from "../model/adapter.ts";
import { ownTemplate, TEMPLATE_FILE } from "../model/chat-template.ts";
import { readArchitecture } from "../model/config.ts";
import { readOptionalJsonFile } from "../model/json-file.ts";
import { copyTokenizer, writeModelFiles } from "../model/model-folder.ts";
import { type BaseModel, writePeftAdapter } from "../model/peft.ts";
import { byteLength } from "../model/safetensors.ts";
import {
  type LazyTensor,
  streamSafetensors,
} from "../model/safetensors-writer.ts";
import { loadTokenizer } from "../model/tokenizer.ts";
import { readTokenizerSettings } from "../model/tokenizer-settings.ts";
import { WEIGHTS_FILE, WEIGHTS_INDEX } from "../model/weights.ts";
import type { Dtype } from "./dtypes.ts";
import {
  type WholeModel,
  type WriteOptions,
  withModelTensors,
} from "./model-tensors.ts";

const SHARD_BYTES = 5e9;

export function writePeftFolder(
  out: string,
  model: WholeModel & { adapter: Adapter },
  base: BaseModel,
): void {
  writePeftAdapter(out, model.adapter, readArchitecture(model.folder), base);
  copyTokenizer(out, model.folder);
  writeJobSettings(out, model);
}

/** A shard is over `shardBytes` only if one tensor is. */
export async function writeMergedModel(
  out: string,
  model: WholeModel,
  options: WriteOptions & { shardBytes?: number; vectors?: Dtype } = {},
): Promise<void> {
  writeModelFiles(out, model.folder, options.dtype ?? "float32");
  writeJobSettings(out, model);
  await withModelTensors(model, options, async (tensors) => {
    const all = tensors.map(({ entry, ...data }) => ({ ...entry, ...data }));
    const shards = inShards(all, options.shardBytes ?? SHARD_BYTES);
    const weightMap: Record<string, string> = {};
    for (const [index, shard] of shards.entries()) {
      const file = shardName(index + 1, shards.length);
      await streamSafetensors(join(out, file), shard, { format: "pt" });
      for (const { name } of shard) weightMap[name] = file;
    }
    if (shards.length === 1) return;
    const metadata = { total_size: sum(all.map(sizeOf)) };
    amend(join(out, WEIGHTS_INDEX), { metadata, weight_map: weightMap });
  });
}

function inShards(tensors: LazyTensor[], limit: number): LazyTensor[][] {
  const shards: LazyTensor[][] = [];
  let room = -1;
  for (const tensor of tensors) {
    if (sizeOf(tensor) > room) {
      shards.push([]);
      room = limit;
    }
    shards.at(-1)?.push(tensor);
    room -= sizeOf(tensor);
  }
  return shards;
}

function sizeOf({ dtype, shape }: LazyTensor): number {
  return byteLength(dtype, shape);
}

function shardName(number: number, count: number): string {
  const padded = (value: number): string => String(value).padStart(5, "0");
  return count === 1
    ? WEIGHTS_FILE
    : `model-${padded(number)}-of-${padded(count)}.safetensors`;
}

/** The job's template and stop ids, where other tools look for the model's. */
function writeJobSettings(
  out: string,
  { folder, template, stopIds = [] }: WholeModel,
): void {
  const tokenizer = loadTokenizer(folder, template);
  const source = tokenizer.templateSource();
  if (source !== null) writeFileSync(join(out, TEMPLATE_FILE), source);
  // Tools from before that file read this key, which may hold the base model's.
  const chat_template = ownTemplate(out, readTokenizerSettings(out));
  amend(join(out, "tokenizer_config.json"), { chat_template });
  // transformers' `generate` stops at these alone.
  amend(join(out, "generation_config.json"), {
    eos_token_id: [...new Set([...tokenizer.stopIds, ...stopIds])],
  });
}

function amend(file: string, keys: object): void {
  const json = { ...readOptionalJsonFile(file, z.looseObject({})), ...keys };
  writeFileSync(file, `${JSON.stringify(json, null, 2)}\n`);
}
