/**
 * A job as it may be written, in JSON Schema. The job's own schema describes only
 * the long form, so the short forms and `extends` are added.
 */

import { z } from "zod";
import { recipeNames } from "../../lib/job/load.ts";
import { jobSchema } from "../../lib/job/schema.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const DATA_PATH = "The `path` of an upload, or a registered file's name.";

export function jobInputDocument(): Schema {
  const long = z.toJSONSchema(jobSchema, { io: "input" });
  const optionsOf = (needs: boolean): Record<string, Schema> => {
    const relaxed = (schema: Schema): Schema =>
      needs ? schema : { ...schema, required: [] };
    const data = option(long, "data");
    const source = orShort(option(data, "train"), "file", text(DATA_PATH));
    const reward = orShort(
      option(long, "rewards").items as Schema,
      "module",
      { ...text("A registered plug-in's file."), pattern: "[./\\\\]" },
      "number",
    );
    const sources = {
      train: source,
      eval: { anyOf: [source, { type: "null" as const }] },
    };
    const withSources = {
      ...data,
      properties: { ...data.properties, ...sources },
    };
    return {
      ...(long.properties as Record<string, Schema>),
      model: { anyOf: [text("`model.name`."), relaxed(option(long, "model"))] },
      data: { anyOf: [text(DATA_PATH), relaxed(withSources)] },
      rewards: {
        anyOf: [{ ...option(long, "rewards"), items: reward }, reward],
      },
      loss: orType(option(long, "loss"), "dapo"),
      optimizer: orType(option(long, "optimizer"), "adamw"),
    };
  };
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
        properties: { extends: recipe, ...optionsOf(false) },
        required: ["extends"],
      },
      {
        ...job,
        title: "A whole job",
        properties: optionsOf(true),
        required: ["model", "data"],
      },
    ],
    examples: [{ extends: "quickstart", steps: 20 }],
  };
}

function text(description: string): Schema {
  return { type: "string", minLength: 1, description };
}

function option(section: Schema, key: string): Schema {
  return section.properties?.[key] as Schema;
}

/** A union's members, of which `usual` need not give its type or a name. */
function membersOf(union: Schema, usual: string): Schema[] {
  return (union.oneOf ?? union.anyOf ?? []).map((member) => {
    if (option(member, "type").const !== usual) return member;
    const implied = ["type", "name"];
    const required = member.required?.filter((key) => !implied.includes(key));
    return { ...member, required };
  });
}

/** A union in which a path alone means the `usual` member, and `words` are types. */
function orShort(
  union: Schema,
  usual: string,
  path: Schema,
  ...words: string[]
): Schema {
  const types = words.length > 0 ? [{ enum: words }] : [];
  const { description } = union;
  return { description, anyOf: [...types, path, ...membersOf(union, usual)] };
}

/** A union in which a type alone means its member. */
function orType(union: Schema, usual: string): Schema {
  const members = membersOf(union, usual);
  const types = members.map((member) => String(option(member, "type").const));
  const { description } = union;
  return { description, anyOf: [{ enum: types }, ...members] };
}
