/** The flags that several commands have, and readers for the values of flags. */

import { InvalidArgumentError, Option } from "commander";
import { DEVICES } from "../lib/engine/options.ts";

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function presetOption(): Option {
  return new Option("--preset <name>", "a preset of the recipe, such as small");
}

export function setOption(): Option {
  return new Option(
    "--set <key=value>",
    "set an option of the job to a YAML value; may be repeated",
  ).argParser(each);
}

export function deviceOption(description: string): Option {
  return new Option("--device <kind>", description).choices(DEVICES);
}

export function each(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(
  least: number,
  most: number = Number.MAX_SAFE_INTEGER,
): (text: string) => number {
  const range =
    most === Number.MAX_SAFE_INTEGER
      ? `, ${least} or more`
      : ` from ${least} to ${most}`;
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`It must be a whole number${range}.`);
  };
}

export const port = wholeNumber(0, 65_535);

export function nonNegative(text: string): number {
  const value = Number(text);
  if (text.trim() !== "" && Number.isFinite(value) && value >= 0) return value;
  throw new InvalidArgumentError("It must be a number, 0 or more.");
}

export function positive(most: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (value > 0 && value <= most) return value;
    throw new InvalidArgumentError(
      `It must be a number above 0, and at most ${most}.`,
    );
  };
}
