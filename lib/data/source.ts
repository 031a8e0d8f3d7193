/** How a job names rows: a file, a Hub set, a generator, or a mixture of those. */

import { z } from "zod";
import { CONVERTERS } from "../../recipes/converters.ts";
import { GENERATORS } from "../../recipes/generators.ts";
import { count, orShort, text } from "../job/sections/forms.ts";
import { isMapping } from "./values.ts";

/** Before a Hub set's name, in the short form. */
export const HUB = "hub:";

export const GENERATOR_NAMES = ["small-sums", ...Object.keys(GENERATORS)];

const MAX_MIXED = 64;

export function expandSource(value: unknown): unknown {
  if (Array.isArray(value)) return { type: "mix", sources: value };
  if (typeof value === "string") {
    return value.startsWith(HUB)
      ? { type: "hub", name: value.slice(HUB.length) }
      : { type: "file", path: value };
  }
  if (!isMapping(value)) return value;
  if ("sources" in value) return { type: "mix", ...value };
  return "path" in value ? { type: "file", ...value } : value;
}

const column = (meaning: string) =>
  z
    .union([text, z.literal(false)])
    .nullable()
    .default(null)
    .describe(
      `${meaning}, or a path such as \`a.b.0\` into it. Null looks for the usual names, and false says that there is none.`,
    );

export const fields = z.strictObject({
  prompt: column("The prompt's column"),
  gold: column("The gold's column"),
  reply: column("For SFT, the reply's column"),
});

const reading = {
  convert: z
    .enum(Object.keys(CONVERTERS))
    .optional()
    .describe("A recipe's converter, which rewrites or drops each row."),
  fields: fields.optional().describe("As `data.fields`, for this source."),
  decimalMark: z
    .enum(["point", "comma"])
    .optional()
    .describe("With `comma`, the gold 1.234,5 is read as 1234.5."),
  limit: count.optional().describe("Read only the first so many rows."),
};

const file = z.strictObject({
  type: z.literal("file").describe("Rows from a file."),
  path: text.describe(
    "A JSON Lines, JSON, CSV, TSV or Parquet file, which may be gzipped.",
  ),
  ...reading,
});

const hub = z.strictObject({
  type: z.literal("hub").describe("Rows from a Hugging Face Hub set."),
  name: text.describe("The set, such as `openai/gsm8k`."),
  config: text.optional().describe("Its config, if it has several."),
  split: text
    .optional()
    .describe("By default `train`; for `data.eval`, `test` or `validation`."),
  revision: text
    .optional()
    .describe("A branch, tag or commit. A run keeps the one that it began on."),
  fallback: text
    .optional()
    .describe("A set to read instead, if the Hub will not serve this one."),
  ...reading,
});

const generator = z.strictObject({
  type: z.literal("generator").describe("Rows made from a seed."),
  name: z.enum(GENERATOR_NAMES).describe("The generator."),
  options: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("The generator's own options."),
  path: text.optional().describe("A file that the generator reads."),
  seed: z.int().min(0).optional().describe("In place of the job's seed."),
  cache: z
    .boolean()
    .optional()
    .describe("Keep the rows in the cache folder, under their settings."),
  ...reading,
});

const weighted = {
  weight: z
    .number()
    .positive()
    .optional()
    .describe(
      "This source's share of the rows. With no weights, the sources are joined end to end.",
    ),
};

const mix = z.strictObject({
  type: z.literal("mix").describe("Rows from several sources."),
  sources: z
    .array(
      orShort(
        expandSource,
        z.discriminatedUnion("type", [
          file.extend(weighted),
          hub.extend(weighted),
          generator.extend(weighted),
        ]),
      ),
    )
    .min(1)
    .max(MAX_MIXED)
    .refine(
      (parts) => new Set(parts.map(({ weight }) => !weight)).size <= 1,
      "must give a weight to every source, or to none.",
    )
    .describe("Files, Hub sets and generators."),
  limit: reading.limit,
});

const sources = z.discriminatedUnion("type", [file, hub, generator, mix]);

export const source = orShort<typeof sources, string | string[]>(
  expandSource,
  sources,
);

export type Source = z.output<typeof source>;
export type SingleSource = Exclude<Source, { type: "mix" }>;
export type HubSource = z.output<typeof hub>;
export type GeneratorSource = z.output<typeof generator>;
export type Fields = z.output<typeof fields>;
