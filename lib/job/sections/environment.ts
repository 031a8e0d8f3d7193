/** Episodes of several turns. */

import { z } from "zod";
import { ENVIRONMENTS } from "../../../recipes/environments.ts";
import { isMapping } from "../../data/values.ts";
import { count, isPath, orShort, text } from "./forms.ts";

export function expandEnvironment(value: unknown): unknown {
  if (typeof value === "string") {
    return isPath(value) ? { type: "module", path: value } : { type: value };
  }
  return isMapping(value) && "path" in value
    ? { type: "module", ...value }
    : value;
}

const seconds = z.number().positive().max(86_400);
const options = z
  .record(z.string(), z.unknown())
  .default({})
  .describe("The environment's own settings.");

const episodes = {
  maxTurns: count
    .max(1000)
    .default(8)
    .describe("An episode is cut off after so many replies."),
  maxTokens: count
    .default(2048)
    .describe("Or when a sequence has so many tokens, or fills the context."),
  history: z
    .boolean()
    .default(true)
    .describe("False shows the policy each observation alone."),
  maxTries: count
    .max(10)
    .default(2)
    .describe("An episode that fails this often is left out of its group."),
  evalOnly: z
    .boolean()
    .default(false)
    .describe("Train on single replies, and play episodes only to evaluate."),
};

const recipeNames = Object.keys(ENVIRONMENTS);

const environment = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("module").describe("An environment of your own."),
    path: text.describe("A TypeScript or JavaScript file."),
    options,
    timeoutSeconds: seconds
      .default(30)
      .describe("The deadline of one call, with any programs that it runs."),
    ...episodes,
  }),
  z.strictObject({
    type: z.literal("calculator").describe("A tool for exact arithmetic."),
    ...episodes,
  }),
  z.strictObject({
    type: z.literal("python").describe("A tool that runs sandboxed Python."),
    timeoutSeconds: seconds
      .max(60)
      .default(5)
      .describe("For `python`, the deadline of one program."),
    ...episodes,
  }),
  z
    .strictObject({
      type: z.literal("recipe").describe("A recipe's environment."),
      name: z.enum(recipeNames).describe("The recipe."),
      options,
      ...episodes,
    })
    .check(({ value, issues }) => {
      const parsed = ENVIRONMENTS[value.name]?.options.safeParse(value.options);
      if (parsed?.success) value.options = parsed.data as typeof value.options;
      for (const issue of parsed?.error?.issues ?? []) {
        const path = ["options", ...issue.path];
        issues.push({ ...issue, path, input: value.options } as never);
      }
    }),
]);

type Written = string | Partial<z.input<typeof environment>>;

export const environmentOptions = {
  environment: orShort<z.ZodNullable<typeof environment>, Written>(
    expandEnvironment,
    environment.nullable(),
  )
    .prefault(null)
    .describe("What the policy acts in. Null samples one reply to a prompt."),
};
