/** Reads a model's JSON files, so that a fault names its file and its key. */

import { existsSync, readFileSync } from "node:fs";
import type { z } from "zod";
import { InputError, messageOf } from "../errors.ts";

const LFS_POINTER = "version https://git-lfs";

export function lfsPointer(file: string): InputError {
  return new InputError(
    `${file} is a Git LFS pointer, not the file itself. Run "git lfs pull" in its folder.`,
  );
}

export function readJsonFile<T>(file: string, schema: z.ZodType<T>): T {
  if (!existsSync(file)) throw new InputError(`${file} is missing.`);
  let text = "";
  let value: unknown;
  try {
    text = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
    value = JSON.parse(text);
  } catch (error) {
    if (text.startsWith(LFS_POINTER)) throw lfsPointer(file);
    throw new InputError(`${file} cannot be read as JSON: ${messageOf(error)}`);
  }
  return checkJson(file, value, schema);
}

/** A missing file reads as `{}`. */
export function readOptionalJsonFile<T>(file: string, schema: z.ZodType<T>): T {
  return existsSync(file) ? readJsonFile(file, schema) : schema.parse({});
}

export function checkJson<T>(
  place: string,
  value: unknown,
  schema: z.ZodType<T>,
): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) =>
      path.length > 0 ? `${path.join(".").slice(0, 100)}: ${message}` : message,
    );
  throw new InputError(`${place}: ${faults.join("; ")}`);
}
