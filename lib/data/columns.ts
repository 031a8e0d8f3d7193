/**
 * Finds a row's prompt, gold and reply among its columns: where the job's `fields`
 * say, or else under the usual names, those of TRL and verl among them.
 */

import { InputError } from "../errors.ts";
import type { Columns } from "./define.ts";
import type { RawRow } from "./formats/format.ts";
import { parseJson } from "./formats/json-values.ts";
import type { Fields } from "./source.ts";
import { isMapping, showAll } from "./values.ts";

type Field = keyof Fields;

/** In order of preference: MATH has both an `answer` and a worked `solution`. */
const USUAL_NAMES: Record<Field, string[]> = {
  prompt: ["prompt", "messages", "question", "problem"],
  gold: ["gold", "answer", "ground_truth", "solution"],
  reply: ["completion", "response", "reply", "solution", "answer", "gold"],
};

/** Where verl keeps a row's gold. */
export const VERL_GOLD = "reward_model.ground_truth";

export const NO_FIELDS: Fields = { prompt: null, gold: null, reply: null };

export interface Found {
  /** The column or path, as the row spells it. */
  name: string;
  value: unknown;
}

/** What a header might call the columns that matter, in lower case. */
export function knownColumns(fields: Fields): Set<string> {
  const mapped = Object.values(fields).flatMap((name) =>
    name ? [name, name.replace(/[.[].*/, "")] : [],
  );
  const names = [...Object.values(USUAL_NAMES).flat(), VERL_GOLD, ...mapped];
  return new Set(names.map((name) => name.toLowerCase()));
}

/** The first of the field's columns that is not null, or else one that is. */
export function findField(
  columns: Columns,
  field: Field,
  fields: Fields,
): Found | undefined {
  let found: Found | undefined;
  for (const name of namesOf(field, fields)) {
    found = findColumn(columns, name) ?? found;
    if (found && found.value !== null) break;
  }
  return found;
}

/** `path` is a column's name, or one such as `a.b.0` or `a.b[-1]`. */
export function findColumn(columns: Columns, path: string): Found | undefined {
  const key = keyOf(columns, path);
  if (key !== undefined) return { name: key, value: columns[key] };
  if (!path.includes(".") && !path.includes("[")) return undefined;
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  const value = steps.reduce<unknown>(within, columns);
  return value === undefined ? undefined : { name: path, value };
}

function within(parent: unknown, step: string): unknown {
  if (parent === null) return null;
  if (Array.isArray(parent)) {
    return /^-?\d+$/.test(step) ? parent.at(Number(step)) : undefined;
  }
  if (isMapping(parent)) {
    const key = keyOf(parent, step);
    return key === undefined ? undefined : parent[key];
  }
  // A table's cell holds a nested value as JSON.
  if (typeof parent !== "string" || !/^[[{]/.test(parent)) return undefined;
  try {
    return within(parseJson(parent, step, ""), step);
  } catch {
    return undefined;
  }
}

function keyOf(columns: Columns, name: string): string | undefined {
  if (Object.hasOwn(columns, name)) return name;
  const wanted = name.toLowerCase();
  return Object.keys(columns).find(
    (key) => key.length >= name.length && key.trim().toLowerCase() === wanted,
  );
}

function namesOf(field: Field, fields: Fields): string[] {
  const mapped = fields[field];
  if (mapped === null) return USUAL_NAMES[field];
  return mapped === false ? [] : [mapped];
}

export function missingColumn(
  { columns, place }: RawRow,
  field: Field,
  fields: Fields,
): InputError {
  if (fields[field] === false) {
    return new InputError(
      `${place}: this job needs a ${field}, but data.fields.${field} is false.`,
    );
  }
  const wanted = showAll(namesOf(field, fields), " or ");
  const found = showAll(Object.keys(columns));
  return new InputError(
    `${place}: there is no ${field} column (${wanted}). The row has ${found || "no columns"}. Name the right one in data.fields.${field}.`,
  );
}
