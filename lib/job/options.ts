/** The schema as a flat list, for suggestions and for the reference page. */

import { z } from "zod";
import { valueAt } from "./layers.ts";
import { jobSchema } from "./schema.ts";

export interface Option {
  /** Such as `batch.prompts`. A list's items add nothing: `rewards.weight`. */
  path: string;
  schema: z.core.JSONSchema.JSONSchema;
  /** The member of a tagged union that it belongs to, and all of that union's. */
  member?: { type: unknown; among: unknown[] };
}

let listed: readonly Option[] | undefined;

/** An option that several members of a union share is listed for each. */
export function listOptions(): readonly Option[] {
  listed ??= [...optionsIn(z.toJSONSchema(jobSchema), "")];
  return listed;
}

/** The keys of the member of a tagged union that has this `type`, if one has. */
export function keysOfType(path: string[], type: unknown): string[] {
  const prefix = `${path.join(".")}.`;
  return listOptions()
    .filter(
      (option) =>
        option.path.startsWith(prefix) && option.member?.type === type,
    )
    .map((option) => option.path.slice(prefix.length));
}

function* optionsIn(
  node: unknown,
  prefix: string,
  member?: Option["member"],
): Generator<Option> {
  if (typeof node !== "object" || node === null) return;
  const { properties, anyOf, oneOf, items } = node as Option["schema"];
  for (const [key, schema] of Object.entries(properties ?? {})) {
    if (typeof schema === "boolean") continue;
    yield { path: prefix + key, schema, member };
    yield* optionsIn(schema, `${prefix}${key}.`, member);
  }
  for (const inner of anyOf ?? [items]) yield* optionsIn(inner, prefix, member);
  const among = (oneOf ?? []).map((one) =>
    valueAt(one, ["properties", "type", "const"]),
  );
  for (const [index, one] of (oneOf ?? []).entries()) {
    yield* optionsIn(one, prefix, { type: among[index], among });
  }
}
