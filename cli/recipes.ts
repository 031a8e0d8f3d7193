/** `cohort recipes`: lists the recipes and their presets, or prints one as a job. */

import { stringify } from "yaml";
import { printable } from "../lib/data/values.ts";
import { InputError } from "../lib/errors.ts";
import { loadJob, portableOptions } from "../lib/job/load.ts";
import {
  recipeChoices,
  recipeDescription,
  recipeFile,
  recipeNames,
} from "../lib/job/recipes.ts";
import { print, printJson } from "./terminal/output.ts";

interface Flags {
  json?: boolean;
}

export function run(name: string | undefined, { json }: Flags): void {
  if (name === undefined) {
    if (json) printJson(recipeNames().map(described));
    else print(listing());
  } else if (!recipeNames().includes(name)) {
    throw new InputError(
      `There is no recipe named ${printable(name)}. The recipes are: ${recipeChoices(name)}.`,
    );
  } else if (json) {
    printJson(described(name));
  } else {
    const options = portableOptions({ extends: name });
    print([`# ${recipeDescription(name)}`, stringify(options).trimEnd()]);
  }
}

/** As an item of `GET /v1/recipes`. */
function described(name: string): object {
  const description = recipeDescription(name);
  return { name, description, job: loadJob(recipeFile(name)) };
}

function listing(): string[] {
  const names = recipeNames();
  const width = Math.max(...names.map(({ length }) => length)) + 4;
  return names.map((name) => {
    const label = name.includes("/") ? `  ${name}` : name;
    return label.padEnd(width) + recipeDescription(name);
  });
}
