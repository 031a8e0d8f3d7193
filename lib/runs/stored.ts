/**
 * Reads a JSON file that says its own `format`. Within a format, a release may add
 * keys and nothing else, so every release reads what an earlier one stored.
 */

import { z } from "zod";
import { show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { checkJson, readJsonFile } from "../model/json-file.ts";

const versioned = z.looseObject({ format: z.int().optional() });

export function readStored<T>(
  file: string,
  format: number,
  schema: z.ZodType<T>,
): T {
  const stored = readJsonFile(file, versioned);
  if (stored.format === undefined) {
    throw new InputError(`${file} has no format, so Cohort did not store it.`);
  }
  if (stored.format !== format) {
    throw new InputError(
      `${file} is of format ${stored.format}, and this version of Cohort reads format ${format}. Use the version that made it.`,
    );
  }
  return checkStored(file, stored, schema);
}

/** An option that is not known here cannot be passed over: it may steer training. */
export function checkStored<T>(
  file: string,
  stored: unknown,
  schema: z.ZodType<T>,
): T {
  const { data, error } = schema.safeParse(stored);
  if (!error) return data;
  const unknown = error.issues.find(({ code }) => code === "unrecognized_keys");
  if (unknown?.code !== "unrecognized_keys") {
    return checkJson(file, stored, schema);
  }
  const key = [...unknown.path, unknown.keys[0]].join(".");
  throw new InputError(
    `${file} has ${show(key)}, which this version of Cohort does not know. If a later version made it, use that one.`,
  );
}
