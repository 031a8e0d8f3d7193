/** Where the rows come from, and how they are read. */

import { z } from "zod";
import { isMapping } from "../../data/values.ts";
import { orShort, text } from "./forms.ts";

export function expandData(value: unknown): unknown {
  return typeof value === "string" ? { train: value } : value;
}

export function expandSource(value: unknown): unknown {
  if (typeof value === "string") return { type: "file", path: value };
  return isMapping(value) && "path" in value
    ? { type: "file", ...value }
    : value;
}

export const source = orShort(
  expandSource,
  z.discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("file").describe("Rows from a file."),
      path: text.describe("A JSON Lines file."),
    }),
    z.strictObject({
      type: z.literal("generator").describe("Rows made from the job's seed."),
      name: z.enum(["small-sums"]).describe("The generator."),
    }),
  ]),
);

export const data = z.strictObject({
  train: source.describe("The prompts to train on."),
  eval: source
    .nullable()
    .default(null)
    .describe("Held-out prompts, as `data.train`. Null turns evaluation off."),
  system: z
    .string()
    .nullable()
    .default(null)
    .describe("A system message, put before each prompt that is text."),
  fields: z
    .strictObject({
      prompt: text
        .nullable()
        .default(null)
        .describe("The prompt's column. Null looks for the usual names."),
      gold: text
        .nullable()
        .default(null)
        .describe("The gold's column. Null looks for the usual names."),
    })
    .prefault({}),
  tooLong: z
    .enum(["refuse", "skip"])
    .default("refuse")
    .describe("What to do with a prompt that does not fit the context."),
});

export const dataOptions = { data: orShort(expandData, data) };
