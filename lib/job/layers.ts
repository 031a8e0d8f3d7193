/**
 * A job is a stack of layers: a recipe, a file, then each `--set`. A later layer
 * wins, as `stacking.ts` says.
 */

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { mapSources } from "../data/job-sources.ts";
import { isMapping } from "../data/values.ts";
import { expandData } from "./sections/data.ts";
import { expandEnvironment } from "./sections/environment.ts";
import { expandType } from "./sections/forms.ts";
import { expandSwitch, expandWandb } from "./sections/loggers.ts";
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
  const expanded = edited(options, {
    model: (model) =>
      edited(expandModel(model), { name: (name) => modelName(name, folder) }),
    data: expandData,
    rewards: (value) => {
      const rewards = expandRewards(value);
      if (!Array.isArray(rewards)) return rewards;
      return rewards.map((reward) => anchored(expandReward(reward)));
    },
    environment: (environment) => anchored(expandEnvironment(environment)),
    template: anchored,
    lora: (lora) => edited(lora, { from: (path) => absolute(path, folder) }),
    loss: expandType,
    advantages: expandType,
    optimizer: expandType,
    sft: (sft) => edited(sft, { optimizer: expandType }),
    loggers: (loggers) =>
      edited(loggers, { tensorboard: expandSwitch, wandb: expandWandb }),
  });
  return mapSources<Options, unknown>(expanded, anchored);
}

export function valueAt(value: unknown, path: OptionPath): unknown {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  return typeof value === "object" && value && Object.hasOwn(value, key)
    ? valueAt(Reflect.get(value, key), rest)
    : undefined;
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
