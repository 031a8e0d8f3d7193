/**
 * A job is a stack of layers: a recipe, a file, then each `--set`. A later layer
 * wins. Mappings merge, while a list or a data source is replaced whole.
 */

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { isMapping } from "../data/values.ts";
import { expandData, expandSource } from "./sections/data.ts";
import { expandType } from "./sections/forms.ts";
import { expandModel } from "./sections/model.ts";
import { expandReward, expandRewards } from "./sections/rewards.ts";

export type Options = Record<string, unknown>;
export type OptionPath = readonly PropertyKey[];

export interface Layer {
  options: Options;
  /** What its relative paths start from. Null leaves them as they are written. */
  folder: string | null;
  /** Where the option is written, or else the nearest section around it. */
  placeOf(path: OptionPath): string;
}

/** Expands the shorthands, so that layers line up, and makes paths absolute. */
export function longForm({ options, folder }: Layer): Options {
  const anchored = (value: unknown): unknown =>
    edited(value, { path: (path) => absolute(path, folder) });
  const source = (value: unknown): unknown => anchored(expandSource(value));
  return edited(options, {
    model: (model) =>
      edited(expandModel(model), { name: (name) => modelName(name, folder) }),
    data: (data) => edited(expandData(data), { train: source, eval: source }),
    rewards: (value) => {
      const rewards = expandRewards(value);
      if (!Array.isArray(rewards)) return rewards;
      return rewards.map((reward) => anchored(expandReward(reward)));
    },
    loss: expandType,
    optimizer: expandType,
  });
}

/** Both are in long form. */
export function stacked(below: Options, above: Options): Options {
  const given = (...path: string[]): unknown => valueAt(above, path);
  const stale: string[][] = [];
  for (const split of ["train", "eval"]) {
    if (given("data", split) !== undefined) stale.push(["data", split]);
  }
  // A generator's held-out rows say nothing about training on other data.
  if (
    given("data", "train", "type") === "file" &&
    valueAt(below, ["data", "train", "type"]) === "generator" &&
    valueAt(below, ["data", "eval", "type"]) === "generator"
  ) {
    stale.push(["data", "eval"]);
  }
  const name = given("model", "name");
  if (name !== undefined && name !== valueAt(below, ["model", "name"])) {
    stale.push(["model", "revision"]);
  }
  return merged(stale.reduce(without, below), above);
}

export function valueAt(value: unknown, path: OptionPath): unknown {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  return typeof value === "object" && value && Object.hasOwn(value, key)
    ? valueAt(Reflect.get(value, key), rest)
    : undefined;
}

function merged(below: Options, above: Options): Options {
  const result = new Map(Object.entries(below));
  for (const [key, value] of Object.entries(above)) {
    if (value === undefined) continue;
    const old = result.get(key);
    const both = isMapping(old) && isMapping(value);
    result.set(key, both ? merged(old, value) : value);
  }
  return Object.fromEntries(result);
}

function without(options: Options, [section = "", key]: string[]): Options {
  const old = options[section];
  if (!isMapping(old)) return options;
  const kept = Object.entries(old).filter(([other]) => other !== key);
  return { ...options, [section]: Object.fromEntries(kept) };
}

/** A mapping with each edit applied to its key, if it has that key. */
function edited<T>(
  value: T,
  edits: Record<string, (old: unknown) => unknown>,
): T {
  if (!isMapping(value)) return value;
  const changes = Object.entries(edits)
    .filter(([key]) => value[key] !== undefined)
    .map(([key, edit]) => [key, edit(value[key])]);
  return { ...value, ...Object.fromEntries(changes) };
}

function absolute(path: unknown, folder: string | null): unknown {
  if (typeof path !== "string" || path === "" || folder === null) return path;
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir));
}

/** A name that starts like a path is one, even if nothing is there. */
function modelName(name: unknown, folder: string | null): unknown {
  if (typeof name !== "string" || name === "" || folder === null) return name;
  const path = String(absolute(name, folder));
  return /^[./~]/.test(name) || statOf(path) === "folder" ? path : name;
}

export function statOf(path: string): "file" | "folder" | null {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return null;
  }
}
