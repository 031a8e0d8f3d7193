/**
 * From what a user wrote to a `Job`. Every fault is an `InputError` that names
 * its place. The data, the model and reward modules are not opened here.
 */

import { resolve } from "node:path";
import { at } from "../arrays.ts";
import { isMapping, printable, show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { inlineTemplate } from "../model/chat-template.ts";
import { withDependentDefaults } from "./consistency.ts";
import { fileLayer } from "./file.ts";
import {
  type Layer,
  longForm,
  type OptionPath,
  type Options,
  statOf,
  valueAt,
} from "./layers.ts";
import { overrideLayer } from "./overrides.ts";
import { problemsOf } from "./problems.ts";
import { recipeChoices, recipeFile, recipeNames } from "./recipes.ts";
import { type Job, jobSchema } from "./schema.ts";
import { stacked } from "./stacking.ts";
import { checkNesting } from "./yaml.ts";

/** A file wins over a recipe of the same name. Overrides are `key.path=YAML`. */
export function loadJob(fileOrRecipe: string, overrides: string[] = []): Job {
  const found = statOf(fileOrRecipe);
  const recipe = found === "file" ? undefined : recipeLayer(fileOrRecipe);
  if (!recipe && !found) {
    throw new InputError(
      `There is no job file or recipe named ${printable(fileOrRecipe)}. The recipes are: ${recipeChoices(fileOrRecipe)}.`,
    );
  }
  const layers = withRecipe(recipe ?? fileLayer(fileOrRecipe));
  for (const override of overrides) {
    layers.push(overrideLayer(override, flattened(layers)));
    if (valueAt(layers.at(-1)?.options, ["extends"]) !== undefined) {
      throw new InputError(
        "--set extends: only a job file can extend a recipe.",
      );
    }
  }
  return parsed(layers);
}

/** For a job given as an object, whose relative paths start from `baseFolder`. */
export function resolveJob(input: unknown, baseFolder: string): Job {
  const place = "The job";
  if (!isMapping(input)) {
    throw new InputError(
      `${place} must be a mapping of options, not ${show(input)}.`,
    );
  }
  checkNesting(input, place);
  const folder = resolve(baseFolder);
  return parsed(withRecipe({ options: input, folder, placeOf: () => place }));
}

/** `options` in long form, on top of their recipe. Their paths stay as written. */
export function portableOptions(options: Options): Options {
  const layer = { options, folder: null, placeOf: () => "The job" };
  return flattened(withRecipe(layer));
}

function recipeLayer(name: unknown): Layer | undefined {
  const recipe = recipeNames().find((recipe) => recipe === name);
  return recipe === undefined ? undefined : fileLayer(recipeFile(recipe));
}

/** The layer without its `extends`, on top of the recipes that it builds on. */
function withRecipe(layer: Layer): Layer[] {
  const { extends: name, ...options } = layer.options;
  if (name === undefined) return [{ ...layer, options }];
  const recipe = recipeLayer(name);
  if (!recipe) {
    throw new InputError(
      `${layer.placeOf(["extends"])}: extends must name a recipe (${recipeChoices(name)}), not ${show(name)}.`,
    );
  }
  return [...withRecipe(recipe), { ...layer, options }];
}

function flattened(layers: Layer[]): Options {
  return layers.map(longForm).reduce(stacked, {});
}

function parsed(layers: Layer[]): Job {
  const options = flattened(layers);
  const result = jobSchema.safeParse(withDependentDefaults(options));
  if (result.success) {
    return { ...result.data, template: inlineTemplate(result.data.template) };
  }
  const lines = problemsOf(result.error, options).map(
    ({ path, message }) => `${placeOf(path, layers)}: ${message}`,
  );
  throw new InputError(lines.join("\n"));
}

/** In the last layer that gives the option, or else the section around it. */
function placeOf(path: OptionPath, layers: Layer[]): string {
  // Where not even its section is given, the first layer is the job itself.
  if (path.length === 0) return at(layers, 0).placeOf(path);
  const layer = layers.findLast(
    (layer) => valueAt(longForm(layer), path) !== undefined,
  );
  return layer ? layer.placeOf(path) : placeOf(path.slice(0, -1), layers);
}
