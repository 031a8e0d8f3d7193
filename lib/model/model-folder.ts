/** The files beside trained weights, with which transformers and Cohort load them. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJsonFile } from "./json-file.ts";
import { OPTIONAL_FILES } from "./snapshot.ts";

const CONFIG = "config.json";

/**
 * Copies the base model's config, tokenizer and template into a folder that exists.
 * transformers loads weights as the config's `dtype`, so that is the weights' own.
 */
export function writeModelFiles(
  folder: string,
  baseFolder: string,
  dtype: "float32" | "bfloat16" | "float16",
): void {
  const { quantization_config, ...config } = readJsonFile(
    join(baseFolder, CONFIG),
    z.looseObject({}),
  );
  // transformers 4 and 5 each have their own key.
  const typed = { ...config, dtype, torch_dtype: dtype };
  writeFileSync(join(folder, CONFIG), `${JSON.stringify(typed, null, 2)}\n`);
  copyTokenizer(folder, baseFolder);
}

export function copyTokenizer(folder: string, baseFolder: string): void {
  for (const name of ["tokenizer.json", ...OPTIONAL_FILES]) {
    const file = join(baseFolder, name);
    // Not `copyFile`, which would keep a read-only cache's permissions.
    if (existsSync(file)) writeFileSync(join(folder, name), readFileSync(file));
  }
}
