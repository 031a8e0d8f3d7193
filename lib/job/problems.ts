/** Words the schema's complaints for the user: the option, the fault, the fix. */

import type { z } from "zod";
import { printable, show } from "../data/values.ts";
import { type OptionPath, type Options, valueAt } from "./layers.ts";
import { nearestOption } from "./suggestions.ts";

export interface Problem {
  path: OptionPath;
  message: string;
}

type Issue = z.core.$ZodIssue;

const MAX_PROBLEMS = 10;

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  object: "a mapping of options",
  record: "a mapping",
  array: "a list",
  tuple: "a list",
};

/** Unknown options come first, as one is often why another is missing. */
export function problemsOf(error: z.ZodError, job: Options): Problem[] {
  const issues = error.issues.flatMap(narrowed);
  const unknown = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys
          .slice(0, MAX_PROBLEMS)
          .map((key) => unknownOption(issue.path, key))
      : [],
  );
  const invalid = issues
    .filter(({ code }) => code !== "unrecognized_keys")
    .map((issue) => ({
      path: issue.path,
      message: `${dotted(issue.path)} ${fault(issue, valueAt(job, issue.path))}`,
    }));
  return [...unknown, ...invalid].slice(0, MAX_PROBLEMS);
}

/** Of an option with several forms, the issues of the form that was meant. */
function narrowed(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const meant = issue.errors.find((form) => !form.some(isOtherForm));
  if (!meant) return [issue];
  return meant.flatMap((inner) =>
    narrowed({ ...inner, path: [...issue.path, ...inner.path] }),
  );
}

function isOtherForm({ code, path }: Issue): boolean {
  return path.length === 0 && /^invalid_(type|value)$/.test(code);
}

function unknownOption(parent: OptionPath, key: string): Problem {
  const path = [...parent, key];
  const section = parent.filter((step) => typeof step === "string");
  const advice = /^[\w.]+\.\w+$/.test(key)
    ? `In a file, nest each part of ${nearestOption(section, key)} under the one before.`
    : `The nearest one is ${nearestOption(section, key)}.`;
  return { path, message: `${dotted(path)} is not an option. ${advice}` };
}

function dotted(path: OptionPath): string {
  return printable(path.map(String).join(".").slice(0, 100));
}

function fault(issue: Issue, value: unknown): string {
  if (issue.code === "custom") return issue.message;
  const choices = listed(choicesOf(issue));
  if (value === undefined) {
    return choices ? `is missing. It can be ${choices}.` : "is missing.";
  }
  const not = `, not ${show(value)}.`;
  if (choices) {
    const isReward =
      issue.path[0] === "rewards" && issue.path.at(-1) === "type";
    const hint = " For a reward of your own, give its file: ./my-reward.ts.";
    return `must be ${choices}${not}${isReward ? hint : ""}`;
  }
  switch (issue.code) {
    case "invalid_type":
      return `must be ${kindOf(issue)}${not}${quotingHint(issue.expected, value)}`;
    case "too_small":
      if (value === "") return "must not be empty.";
      return Array.isArray(value)
        ? `must list at least ${issue.minimum}.`
        : `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}${not}`;
    case "too_big":
      return Array.isArray(value)
        ? `must list at most ${issue.maximum}.`
        : `must be ${issue.inclusive ? "at most" : "below"} ${issue.maximum}${not}`;
    default:
      return `is not valid: ${issue.message}.`;
  }
}

function quotingHint(expected: string, value: unknown): string {
  if (expected === "string" && value !== null) return " Put quotes around it.";
  const quotedNumber =
    typeof value === "string" && /^-?\d[\d.e-]*$/.test(value);
  return expected === "number" && quotedNumber ? " Remove the quotes." : "";
}

function choicesOf(issue: Issue): unknown[] | undefined {
  if (issue.code === "invalid_value") return issue.values;
  if (issue.code !== "invalid_union") return undefined;
  if ("options" in issue) return issue.options;
  return issue.errors
    .flat()
    .flatMap((form) =>
      form.code === "invalid_type" ? kindOf(form) : (choicesOf(form) ?? []),
    );
}

function kindOf({ expected }: { expected: string }): string {
  return KINDS[expected] ?? expected;
}

function listed(choices: unknown[] | undefined): string | undefined {
  return choices?.join(", ").replace(/, (?=[^,]*$)/, " or ");
}
