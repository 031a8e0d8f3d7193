/** Compiles a user's JSON Schema, by the draft that it names or else by 2020-12. */

import { createRequire } from "node:module";
import type { Ajv, ValidateFunction } from "ajv";

const MAX_COMPILED = 1000;
/** Compiling is slow, and one schema comes with many replies. */
const compiled = new Map<string, ValidateFunction>();

/** `strict` refuses an unknown keyword. Throws if the schema is not valid. */
export function validatorOf(schema: object, strict = false): ValidateFunction {
  const key = JSON.stringify([schema, strict]);
  const found = compiled.get(key) ?? compile(schema, strict);
  if (compiled.size >= MAX_COMPILED) compiled.clear();
  compiled.set(key, found);
  return found;
}

function compile(schema: object, strict: boolean): ValidateFunction {
  const { $schema = "", $async, ...rest } = schema as Record<string, unknown>;
  const draft = String($schema);
  const newer = draft.includes("2019") ? "ajv/dist/2019" : "ajv/dist/2020";
  // Loaded here, since most jobs have no schema.
  const Compiler: typeof Ajv = createRequire(import.meta.url)(
    draft.includes("draft-0") ? "ajv" : newer,
  );
  return new Compiler({
    strict: false,
    strictSchema: strict,
    validateFormats: false,
    ownProperties: true,
    keywords: ["discriminator", "example"],
    logger: false,
  }).compile(rest);
}
