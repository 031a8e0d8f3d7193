/** What the sections of the job's schema are written with. */

import { z } from "zod";
import { isMapping } from "../../data/values.ts";

export const count = z.int().min(1);
export const text = z.string().min(1);

/** `schema`, which may also be written in the `Short` form that `expand` reads. */
export function orShort<Schema extends z.ZodType, Short = string>(
  expand: (value: unknown) => unknown,
  schema: Schema,
): z.ZodType<z.output<Schema>, Short | z.input<Schema>> {
  return z.preprocess(expand, schema) as never;
}

/** A type's name has no extension and no slash, so anything with one is a path. */
export function isPath(name: string): boolean {
  return /[/\\]|\.\w/.test(name);
}

/** `loss: grpo` is `loss: { type: grpo }`. */
export function expandType(value: unknown): unknown {
  return typeof value === "string" ? { type: value } : value;
}

export function withType(type: string): (value: unknown) => unknown {
  return (value) => (isMapping(value) ? { type, ...value } : expandType(value));
}

/** A union member whose `type` may be left out, or be all that is written. */
export type Tagged<Schema extends z.ZodType<unknown, { type: string }>> =
  z.input<Schema>["type"] | Partial<z.input<Schema>>;
