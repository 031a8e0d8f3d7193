/**
 * A job as it may be written, in JSON Schema. The job's own schema describes only
 * the long form, so the short forms and `extends` are added.
 */

import { z } from "zod";
import { recipeNames } from "../../../lib/job/recipes.ts";
import { jobSchema } from "../../../lib/job/schema.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const SOURCE = text(
  "The `path` of an upload, a registered file's name, or `hub:NAME`.",
);
const PLUG_IN = {
  ...text("A registered plug-in's file."),
  pattern: "[./\\\\]",
};

interface ShortForm {
  /** Of the option, in which a list's items are `*`. */
  path: RegExp;
  /** What may stand in place of its long form. */
  forms(long: Schema): Schema[];
  /** The members of its union that need give neither their type nor a name. */
  implied?: string[];
}

const SHORT_FORMS: ShortForm[] = [
  { path: /^model$/, forms: () => [text("`model.name`.")] },
  { path: /^data$/, forms: () => [SOURCE] },
  {
    path: /^(data\.(train|eval)|sft\.data)$/,
    forms: () => [SOURCE, { type: "array", items: SOURCE }],
    implied: ["file", "mix"],
  },
  { path: /\.sources\.\*$/, forms: () => [SOURCE], implied: ["file"] },
  {
    path: /^(data\.heldOut|eval\.(every|passAt))$/,
    forms: () => [{ type: "number" }],
  },
  { path: /^sampling\.stop$/, forms: () => [text("One string.")] },
  { path: /\.server$/, forms: () => [text("A registered server's name.")] },
  { path: /^rewards$/, forms: ({ items }) => [items as Schema] },
  {
    path: /^(rewards\.\*|environment)$/,
    forms: (long) => [types(long), PLUG_IN],
    implied: ["module", "python", "recipe"],
  },
  {
    path: /^(loss|advantages|(sft\.)?optimizer)$/,
    forms: (long) => [types(long)],
    implied: ["dapo", "grpo", "adamw"],
  },
];

export function jobInputDocument(): Schema {
  const long = z.toJSONSchema(jobSchema, { io: "input" });
  const { properties: partial } = written(long, "", true);
  const { properties: whole } = written(long, "", false);
  const job = { type: "object", additionalProperties: false } as const;
  const recipe = {
    enum: recipeNames(),
    description: "The recipe to start from.",
  };
  return {
    anyOf: [
      {
        ...job,
        title: "A job that extends a recipe",
        properties: { extends: recipe, ...partial },
        required: ["extends"],
      },
      {
        ...job,
        title: "A whole job",
        properties: whole,
        required: ["model", "data"],
      },
      {
        ...job,
        title: "SFT alone",
        properties: {
          ...whole,
          data: partial?.data as Schema,
          steps: { const: 0 },
        },
        required: ["model", "sft", "steps"],
      },
    ],
    examples: [{ extends: "quickstart", steps: 20 }],
  };
}

/** With `partial`, a recipe may supply any key of a mapping that is not in a list. */
function written(long: Schema, path: string, partial: boolean): Schema {
  const short = SHORT_FORMS.find((form) => form.path.test(path));
  const inner = (schema: Schema): Schema => {
    const { oneOf, anyOf = oneOf, properties, items, ...rest } = schema;
    if (anyOf) return { ...rest, anyOf: anyOf.map(inner) };
    if (items && !Array.isArray(items)) {
      return { ...rest, items: written(items as Schema, `${path}.*`, false) };
    }
    if (!properties) return schema;
    const implied = short?.implied?.includes(tagOf(schema) ?? "");
    const entries = Object.entries(properties).map(([key, value]) => [
      key,
      written(value as Schema, path ? `${path}.${key}` : key, partial),
    ]);
    return {
      ...rest,
      properties: Object.fromEntries(entries),
      required: schema.required?.filter(
        (key) => !partial && !(implied && ["type", "name"].includes(key)),
      ),
    };
  };
  const { description, ...result } = inner(long);
  return short
    ? { description, anyOf: [...short.forms(result), result] }
    : { description, ...result };
}

function text(description: string): Schema {
  return { type: "string", minLength: 1, description };
}

function tagOf({ properties }: Schema): string | undefined {
  return (properties?.type as Schema | undefined)?.const as string | undefined;
}

/** The types that are a whole member of the union by themselves. */
function types(union: Schema): Schema {
  const members = (schema: Schema): Schema[] =>
    schema.anyOf?.flatMap(members) ?? [schema];
  const whole = members(union).filter(({ required = [] }) =>
    required.every((key) => key === "type"),
  );
  return { enum: whole.flatMap((member) => tagOf(member) ?? []) };
}
