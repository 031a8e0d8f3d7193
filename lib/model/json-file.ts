/** Reads a model's JSON files, so that a fault names its file and its key. */

import { existsSync, readFileSync } from "node:fs";
import type { z } from "zod";
import { InputError, messageOf } from "../errors.ts";

export function readJsonFile<T>(file: string, schema: z.ZodType<T>): T {
  if (!existsSync(file)) throw new InputError(`${file} is missing.`);
  let value: unknown;
  try {
    value = JSON.parse(readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
  } catch (error) {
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
      path.length > 0 ? `${path.join(".")}: ${message}` : message,
    );
  throw new InputError(`${place}: ${faults.join("; ")}`);
}
