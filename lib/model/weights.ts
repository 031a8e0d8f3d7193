/** A checkpoint's tensors by name, whether in one file or in shards. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../errors.ts";
import { readJsonFile } from "./json-file.ts";
import {
  openSafetensors,
  type RawTensor,
  type SafetensorsFile,
  type StoredTensor,
} from "./safetensors.ts";

export const WEIGHTS_FILE = "model.safetensors";
export const WEIGHTS_INDEX = "model.safetensors.index.json";

export interface Weights {
  folder: string;
  has(name: string): boolean;
  read(name: string, expectedShape: number[]): StoredTensor;
  readBytes(name: string): RawTensor;
  close(): void;
}

const indexSchema = z.object({
  weight_map: z.record(
    z.string(),
    z
      .string()
      .max(255)
      .regex(
        /^[^/\\\0]+\.safetensors$/,
        "a shard must be a .safetensors file in the index's own folder",
      ),
  ),
});

/** The files that the folder's index names. None of them lies outside it. */
export function shardNames(folder: string): string[] {
  const index = readJsonFile(join(folder, WEIGHTS_INDEX), indexSchema);
  return [...new Set(Object.values(index.weight_map))].sort();
}

/** The names of the folder's weight files, which are all there. */
export function weightFiles(folder: string): string[] {
  if (existsSync(join(folder, WEIGHTS_FILE))) return [WEIGHTS_FILE];
  if (!existsSync(join(folder, WEIGHTS_INDEX))) throw noSafetensors(folder);
  const shards = shardNames(folder);
  const missing = shards.filter((shard) => !existsSync(join(folder, shard)));
  if (missing.length > 0) {
    throw new InputError(
      `${folder} lacks ${missing.join(", ")}, which ${WEIGHTS_INDEX} names. Copy or download the model again.`,
    );
  }
  return shards;
}

export function hasWeights(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return (
    has(WEIGHTS_FILE) || (has(WEIGHTS_INDEX) && shardNames(folder).every(has))
  );
}

export function noSafetensors(model: string): InputError {
  return new InputError(
    `${model} has no ${WEIGHTS_FILE} or ${WEIGHTS_INDEX}. Cohort reads only safetensors: load the model in transformers and call save_pretrained to convert it.`,
  );
}

export function openWeights(folder: string): Weights {
  const files: SafetensorsFile[] = [];
  const close = (): void => {
    for (const file of files.splice(0)) file.close();
  };
  try {
    for (const name of weightFiles(folder)) {
      files.push(openSafetensors(join(folder, name)));
    }
  } catch (error) {
    close();
    throw error;
  }
  const holders = new Map(
    files.flatMap((file) => file.names.map((name) => [name, file] as const)),
  );
  function holder(name: string): SafetensorsFile {
    const file = holders.get(name);
    if (!file) {
      throw new InputError(
        `${folder}: the weights have no ${name}, which config.json calls for.`,
      );
    }
    return file;
  }
  return {
    folder,
    has: (name) => holders.has(name),
    read: (name, expectedShape) => holder(name).read(name, expectedShape),
    readBytes: (name) => holder(name).readBytes(name),
    close,
  };
}
