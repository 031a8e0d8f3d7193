/** The options of the built-in rewards. `lib/rewards/table.ts` has their code. */

import { z } from "zod";
import { messageOf } from "../../errors.ts";
import { LANGUAGES, limitOptions } from "../../sandbox/program.ts";
import { count, text } from "./forms.ts";

export const name = text.describe("The reward's name in metrics and samples.");
export const weight = z.number().default(1).describe("Its weight in the sum.");
const mapping = z.record(z.string(), z.unknown());
export const options = mapping.optional().describe("Given to the function.");

export function deadline(seconds: number): z.ZodDefault<z.ZodNumber> {
  const described = "The deadline of one call.";
  return z.number().positive().max(86_400).default(seconds).describe(described);
}

interface Common<Type extends string> {
  type: z.ZodLiteral<Type>;
  name: z.ZodDefault<typeof name>;
  weight: typeof weight;
}

export function common<Type extends string>(
  type: Type,
  does: string,
): Common<Type> {
  return {
    type: z.literal(type).describe(does),
    name: name.default(type),
    weight,
  };
}

const pattern = text.max(10_000).superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    const cause = messageOf(error).split(": ").at(-1);
    const message = `is not a JavaScript regular expression (${cause}). Write (?P<x> as (?<x>, and give (?i) or (?s) in flags.`;
    context.addIssue({ code: "custom", message });
  }
});

const tag = text.refine(
  (tag) => /^[^\s<>/]+$/.test(tag),
  "must be a tag's name alone, such as think.",
);

const matchGold = z
  .boolean()
  .default(false)
  .describe("What is read from the reply must also equal the gold.");

const partial = z
  .boolean()
  .default(false)
  .describe("Scores the share that is right, in place of all or nothing.");

export const BUILT_IN_REWARDS = [
  z.strictObject(common("number", "1 if the final number is the gold.")),
  z.strictObject({
    ...common("math", "1 if the final answer, in LaTeX, equals the gold."),
    timeoutSeconds: deadline(5),
  }),
  z.strictObject({
    ...common("exact", "1 if the answer is the gold's text."),
    ignoreCase: z.boolean().default(false).describe("Takes A and a as one."),
    ignorePunctuation: z
      .boolean()
      .default(false)
      .describe("Leaves punctuation out of both."),
  }),
  z.strictObject({
    ...common("regex", "1 if the reply matches a pattern."),
    pattern: pattern.describe("A JavaScript regular expression."),
    flags: z
      .string()
      .refine(
        (flags) => /^(?!.*(.).*\1)[imsu]*$/.test(flags),
        "may have each of i, m, s and u once.",
      )
      .default("")
      .describe("Any of i, m, s and u."),
    matchGold,
    timeoutSeconds: deadline(5),
  }),
  z.strictObject({
    ...common("choice", "1 if the letter chosen is the gold."),
    choices: z
      .int()
      .min(2)
      .max(26)
      .optional()
      .describe("How many letters. The default is the row's choices, or 10."),
  }),
  z.strictObject({
    ...common("json", "1 if the reply is JSON that fits a schema."),
    schema: mapping.optional().describe("A JSON Schema."),
    schemaColumn: text
      .optional()
      .describe("The column with each row's schema."),
    matchGold,
    timeoutSeconds: deadline(5),
  }),
  z.strictObject({
    ...common(
      "format",
      "1 if the reply is these tags, once each and in order.",
    ),
    tags: z
      .array(tag)
      .min(1)
      .max(16)
      .default(["think", "answer"])
      .describe("The tags' names."),
    opened: z
      .boolean()
      .default(false)
      .describe("The prompt ends by opening the first tag."),
    outside: z
      .boolean()
      .default(false)
      .describe("Allows text outside the tags."),
    partial,
  }),
  z
    .strictObject({
      ...common("length", "1 for a length in a range, and less outside it."),
      unit: z
        .enum(["tokens", "words", "characters"])
        .default("tokens")
        .describe("What is counted."),
      min: z.int().min(0).default(0).describe("The shortest that scores 1."),
      max: z.int().min(0).default(64).describe("The longest that scores 1."),
      fade: count
        .default(192)
        .describe("How far outside the range the score reaches 0."),
    })
    .refine(({ min, max }) => min <= max, {
      path: ["min"],
      error: "must not be above max.",
    }),
  z.strictObject({
    ...common("code", "1 if the reply's program passes the row's tests."),
    language: z.enum(LANGUAGES).default("python").describe("Of the program."),
    testsColumn: text
      .optional()
      .describe("The default is a usual name, or else the gold."),
    partial,
    ...limitOptions,
  }),
  z.strictObject({
    type: z
      .literal("environment")
      .describe("The episode's reward of this name."),
    name,
    weight,
  }),
  z.strictObject({
    type: z.literal("recipe").describe("A reward that a recipe brings."),
    function: text.describe("The function's name."),
    options,
    name,
    weight,
  }),
] as const;
