/** One form for every public surface, and what makes a change to one a break. */

import { isDeepStrictEqual } from "node:util";
import { isMapping } from "../../lib/data/values.ts";

export interface Shape {
  /** What it may be: kinds such as `string`, and values as JSON. */
  is: string[];
  required?: true;
  default?: unknown;
  /** By JSON Schema's names. */
  limits?: Record<string, unknown>;
  /** It travels against its parent, as a function's argument does. */
  way?: "reversed" | "neither";
  parts?: Record<string, Shape>;
}

/**
 * What users give may come to take more. What they get may gain parts, and values
 * in a list of values. What goes `neither` way must only keep its parts.
 */
export type Way = "given" | "got" | "neither";

const REVERSE = { given: "got", got: "given", neither: "neither" } as const;

/** A sentence for each way in which `now` fails someone who relied on `was`. */
export function breaks(was: Shape, now: Shape, way: Way, path = ""): string[] {
  const faults = [
    ...(way === "given" ? refusals(was, now) : []),
    ...(way === "got" ? surprises(was, now) : []),
  ].map((fault) => `${path} ${fault}`);
  if ("default" in was) faults.push(...changes(was.default, now.default, path));

  // Nobody can have left a part out of a kind that was not taken before.
  const hadParts = was.parts !== undefined || was.is.includes("object");
  for (const name of Object.keys({ ...was.parts, ...now.parts })) {
    const [old, part] = [was.parts?.[name], now.parts?.[name]];
    const place = below(path, name);
    const turn = (old ?? part).way;
    const partWay = turn === "reversed" ? REVERSE[way] : (turn ?? way);
    if (!part) faults.push(`${place} is gone`);
    else if (old) faults.push(...breaks(old, part, partWay, place));
    else if (hadParts && partWay === "given" && part.required) {
      faults.push(`${place} is new, and required`);
    }
  }
  return faults;
}

function refusals(was: Shape, now: Shape): string[] {
  const lost = was.is.filter((kind) => !covers(now.is, kind));
  const tighter = Object.entries(now.limits ?? {}).filter(([name, limit]) => {
    const old = was.limits?.[name];
    if (old === undefined) return was.is.some((kind) => limits(name, kind));
    if (/^(exclusive)?min/i.test(name)) return limit > old;
    return /^(exclusive)?max/i.test(name) ? limit < old : limit !== old;
  });
  return [
    ...lost.map((kind) => `no longer takes ${kind}`),
    ...tighter.map(([name, limit]) => `now has ${name} ${limit}`),
    ...(now.required && !was.required ? ["is now required"] : []),
  ];
}

function surprises(was: Shape, now: Shape): string[] {
  const values = was.is.filter(isValue);
  const isLike = (kind: string): boolean =>
    isValue(kind) && values.some((old) => kindOf(old) === kindOf(kind));
  const added = now.is.filter((kind) => !covers(was.is, kind) && !isLike(kind));
  const lost = values.filter((value) => !covers(now.is, value));
  return [
    ...added.map((kind) => `may now be ${kind}`),
    ...lost.map((value) => `is no longer ${value}`),
    ...(was.required && !now.required ? ["may now be absent"] : []),
  ];
}

/** A default that is a mapping may gain keys. */
function changes(was: unknown, now: unknown, path: string): string[] {
  const lists = Array.isArray(was) && was.length === now?.length;
  if (lists || (isMapping(was) && isMapping(now))) {
    return Object.keys(was).flatMap((key) =>
      changes(was[key], now[key], below(path, key)),
    );
  }
  if (isDeepStrictEqual(was, now)) return [];
  const [old, text] = [was, now].map((one) => JSON.stringify(one) ?? "none");
  return [`${path} had the default ${old}, and now has ${text}`];
}

function covers(kinds: string[], kind: string): boolean {
  const own = kindOf(kind);
  const wider = [kind, own, own === "integer" ? "number" : own, "any"];
  return wider.some((one) => kinds.includes(one));
}

function limits(limit: string, kind: string): boolean {
  const about = /Length|pattern/.test(limit)
    ? ["string"]
    : limit.endsWith("Items")
      ? ["array"]
      : ["number", "integer"];
  return kind === "any" || about.includes(kind);
}

function isValue(kind: string): boolean {
  return /^(["\d-]|true$|false$)/.test(kind);
}

function kindOf(kind: string): string {
  if (!isValue(kind)) return kind;
  const value = JSON.parse(kind);
  return Number.isInteger(value) ? "integer" : typeof value;
}

function below(path: string, name: string): string {
  if (path === "") return name;
  return path + (/^[\w*]+$/.test(name) ? "." : " ") + name;
}

/**
 * One shape for a choice of several. An object with a `type` is kept under each of
 * that type's values, so that a union may gain members, and regroup them.
 */
export function unionOf(choices: Shape[]): Shape {
  const union: Shape = { is: [...new Set(choices.flatMap(({ is }) => is))] };
  union.is.sort();
  const parts: Record<string, Shape> = {};
  const add = (name: string, part: Shape): void => {
    parts[name] = parts[name] ? unionOf([parts[name], part]) : part;
  };
  const records = choices.filter(({ is }) => String(is) === "object");
  const untagged = records.filter((choice) => tagsOf(choice).length === 0);
  for (const choice of choices) {
    if (choice.limits) union.limits = { ...union.limits, ...choice.limits };
    if ("default" in choice) union.default = choice.default;
    const entries = Object.entries(choice.parts ?? {});
    const [first = "nothing"] = entries.find(([, one]) => one.required) ?? [];
    if (tagsOf(choice).length > 0) {
      for (const tag of tagsOf(choice)) {
        const type = { ...choice.parts.type, is: [tag] };
        parts[`(${JSON.parse(tag)})`] = {
          is: choice.is,
          parts: { ...choice.parts, type },
        };
      }
    } else if (untagged.length > 1 && untagged.includes(choice)) {
      add(`(with ${first})`, choice);
    } else {
      for (const [name, part] of entries) add(name, part);
    }
  }
  return Object.keys(parts).length > 0 ? { ...union, parts } : union;
}

function tagsOf({ parts }: Shape): string[] {
  const tags = parts?.type?.is ?? [];
  return tags.every((tag) => tag.startsWith('"')) ? tags : [];
}
