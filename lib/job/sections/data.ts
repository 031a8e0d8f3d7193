/** Where the rows come from, and how they are read. */

import { z } from "zod";
import { fields, source } from "../../data/source.ts";
import { isMapping } from "../../data/values.ts";
import { count, orShort } from "./forms.ts";

export function expandData(value: unknown): unknown {
  if (typeof value === "string" || Array.isArray(value)) {
    return { train: value };
  }
  if (!isMapping(value) || typeof value.heldOut !== "number") return value;
  return { ...value, heldOut: heldOutOfSize(value.heldOut) };
}

/** A share if it is below 1, and otherwise a number of rows. */
export function heldOutOfSize(size: number): {
  share: number;
  rows: number | null;
} {
  return size < 1 ? { share: size, rows: null } : { share: 0, rows: size };
}

const heldOut = z.strictObject({
  share: z
    .number()
    .min(0)
    .lt(1)
    .default(0)
    .describe(
      "The share of `data.train` to evaluate on instead, if there is no `data.eval`.",
    ),
  rows: count
    .nullable()
    .default(null)
    .describe("A number of rows, in place of the share."),
  seed: z
    .int()
    .min(0)
    .nullable()
    .default(null)
    .describe("Chooses those rows. Null is the job's seed."),
});

const percentile = z.strictObject({
  percentile: z
    .number()
    .gt(0)
    .max(100)
    .describe(
      "The limit is this percentile of the training prompts' lengths, interpolated and rounded down.",
    ),
});

export const data = z.strictObject({
  train: source.describe("The prompts to train on."),
  eval: source
    .nullable()
    .default(null)
    .describe("Held-out prompts, as `data.train`."),
  heldOut: heldOut.prefault({}),
  system: z
    .string()
    .nullable()
    .default(null)
    .describe("A system message, put before each prompt that is text."),
  fields: fields.prefault({}),
  limit: count
    .nullable()
    .default(null)
    .describe("Train on only the first so many rows that are not held out."),
  overlap: z
    .enum(["warn", "drop"])
    .default("warn")
    .describe("What to do with a training row whose prompt is also held out."),
  maxPromptTokens: z
    .union([count, percentile])
    .nullable()
    .default(null)
    .describe("Leaves out longer prompts, counted with their template."),
  tooLong: z
    .enum(["refuse", "skip", "shorten-replies"])
    .default("refuse")
    .describe(
      "What to do when a prompt and `sampling.maxTokens` do not fit the context. `shorten-replies` gives every reply the room that the longest prompt allowed leaves.",
    ),
  shuffle: z
    .boolean()
    .default(true)
    .describe("Take the rows in a new, seeded order in each pass."),
  passes: count
    .nullable()
    .default(null)
    .describe("Train for so many passes over the rows, in place of `steps`."),
});

export const dataOptions = { data: orShort(expandData, data) };
