/**
 * The jobs that ship with Cohort. `recipes/NAME.yaml` is a recipe, and
 * `recipes/NAME/PRESET.yaml` a preset of it, which is named `NAME/PRESET`.
 */

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { printable } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { packageRoot } from "../package.ts";
import { statOf } from "./layers.ts";

const FOLDER = join(packageRoot, "recipes");
const FIRST = "quickstart";

/** Every recipe, each followed by its presets. */
export function recipeNames(): string[] {
  return recipes().flatMap((recipe) => [
    recipe,
    ...presetsOf(recipe).map((preset) => `${recipe}/${preset}`),
  ]);
}

export function recipeFile(name: string): string {
  return join(FOLDER, `${name}.yaml`);
}

/** A recipe's file opens with a comment that says what it does. */
export function recipeDescription(name: string): string {
  return /^# *(.*)/.exec(readFileSync(recipeFile(name), "utf8"))?.[1] ?? "";
}

/** What to offer in place of `name`: the recipes, or the presets of its recipe. */
export function recipeChoices(name: unknown): string {
  const [recipe] = typeof name === "string" ? name.split("/") : [];
  const family = recipeNames().filter(
    (other) => other.split("/")[0] === recipe,
  );
  return (family.length > 0 ? family : recipes()).join(", ");
}

/** The name that `JOB --preset PRESET` stands for. */
export function withPreset(job: string, preset: string | undefined): string {
  if (preset === undefined) return job;
  if (statOf(job) === "file" || !recipes().includes(job)) {
    throw new InputError(
      `--preset goes with a recipe's name (${recipes().join(", ")}), not with ${printable(job)}. A job file starts from a preset with "extends: RECIPE/PRESET".`,
    );
  }
  const presets = presetsOf(job);
  if (presets.includes(preset)) return `${job}/${preset}`;
  throw new InputError(
    `${job} has no preset named ${printable(preset)}. It has ${presets.join(", ") || "none"}.`,
  );
}

function recipes(): string[] {
  return [FIRST, ...jobsIn(FOLDER).filter((name) => name !== FIRST)];
}

function presetsOf(recipe: string): string[] {
  const folder = join(FOLDER, recipe);
  return statOf(folder) === "folder" ? jobsIn(folder) : [];
}

function jobsIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => basename(file, ".yaml"))
    .sort();
}
