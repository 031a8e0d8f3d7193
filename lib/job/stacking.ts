/**
 * Lays one layer of options on another. Mappings merge and lists are replaced.
 * What the upper layer makes meaningless is dropped from the lower one first.
 */

import { isMapping } from "../data/values.ts";
import { type OptionPath, type Options, valueAt } from "./layers.ts";
import { keysOfType } from "./options.ts";

/** Each is replaced whole by one that gives its `type`. */
const SOURCES = [
  ["data", "train"],
  ["data", "eval"],
  ["sft", "data"],
];

/** A new `type` keeps those of the other keys that it also has. */
const TAGGED = [["loss"], ["advantages"], ["optimizer"], ["sft", "optimizer"]];

/** Ways of saying one thing. A layer that takes one of them drops the others. */
const ALTERNATIVES = [
  [["steps"], ["data", "passes"], ["maxUpdates"]],
  [
    ["sft", "steps"],
    ["sft", "passes"],
  ],
  [
    ["template", "text"],
    ["template", "path"],
    ["template", "raw"],
  ],
];

/** Both are in long form. */
export function stacked(below: Options, above: Options): Options {
  return merged(outdated(below, above).reduce(without, below), above);
}

function outdated(below: Options, above: Options): OptionPath[] {
  const was = (...path: OptionPath): unknown => valueAt(below, path);
  const given = (...path: OptionPath): unknown => valueAt(above, path);
  const changed = (...path: OptionPath): boolean =>
    given(...path) !== undefined && given(...path) !== was(...path);

  const paths: OptionPath[] = SOURCES.filter((path) => given(...path, "type"));
  // A generator's held-out rows say nothing about training on other data.
  if (
    changed("data", "train", "type") &&
    was("data", "train", "type") === "generator" &&
    was("data", "eval", "type") === "generator"
  ) {
    paths.push(["data", "eval"]);
  }
  if (changed("model", "name")) paths.push(["model", "revision"]);
  if (given("rewards")) paths.push(["rewardChecks"]);
  if (changed("environment", "type") || changed("environment", "path")) {
    paths.push(["environment"]);
  }
  for (const ways of ALTERNATIVES) {
    if (ways.some((path) => given(...path))) paths.push(...ways);
  }
  for (const path of TAGGED) {
    const old = was(...path);
    if (!isMapping(old) || !changed(...path, "type")) continue;
    const kept = keysOfType(path, given(...path, "type"));
    const lost = Object.keys(old).filter((key) => !kept.includes(key));
    paths.push(...lost.map((key) => [...path, key]));
  }
  return paths;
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

function without(options: Options, [first, ...rest]: OptionPath): Options {
  const entries = Object.entries(options).flatMap(([key, value]) => {
    if (key !== first) return [[key, value]];
    if (rest.length === 0) return [];
    return [[key, isMapping(value) ? without(value, rest) : value]];
  });
  return Object.fromEntries(entries);
}
