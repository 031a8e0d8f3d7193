/** Checks a page's `cohort` and `npm` commands against the real ones. It runs none. */

import { dirname, join } from "node:path";
import { parse } from "shell-quote";
import { loadJob } from "../../lib/job/load.ts";
import { recipeNames, withPreset } from "../../lib/job/recipes.ts";
import { packageRoot } from "../../lib/package.ts";
import { checkCommandLine } from "../cli/command-line.ts";
import { FILES, read } from "./pages.ts";

const { scripts } = JSON.parse(read("package.json"));

/** What a command that is only named within a sentence may lack. */
const UNFINISHED =
  /^commander\.(missingArgument|optionMissingArgument|missingMandatoryOptionValue|help)$/;

/** The words of each command in a shell script. Every variable stands for 1. */
function commandsIn(script: string): string[][] {
  const lines = script.replaceAll("\\\n", " ").split("\n");
  return lines.flatMap((line) => {
    const commands: string[][] = [[]];
    for (const word of parse(line.replace(/^\$ |\b2(?=>)/g, ""), () => "1")) {
      if (typeof word === "string") commands.at(-1).push(word);
      else if (word.op === "glob") commands.at(-1).push(word.pattern);
      else commands.push([]);
    }
    const isPrefix = (word: string) => /^(\w+=|(npx|exec|time)$)/.test(word);
    return commands.map((words) =>
      words.slice(words.findIndex((word) => !isPrefix(word))),
    );
  });
}

/** Throws at the first command that would be refused. */
export function checkScript(script: string): void {
  for (const words of commandsIn(script)) {
    const cohort = cohortArguments(words);
    if (cohort) {
      checkCommandLine(cohort);
      checkOverrides(cohort);
    } else if (words[0] === "npm" && words[1] === "run") {
      checkNpmScript(words.slice(2));
    }
  }
}

/** The same for a command within a sentence, whose values may be placeholders. */
export function checkMention(span: string): void {
  if (!/^(cohort|npm) /.test(span) || /\bARGS\b/.test(span)) return;
  try {
    checkScript(span.replace(/\b(?<==)[A-Z]+\b/g, "1"));
  } catch (error) {
    if (!UNFINISHED.test(error.code)) throw error;
  }
}

function cohortArguments([program, ...rest]: string[]): string[] | null {
  if (program === "cohort" || program === "cohort-rl") return rest;
  if (program !== "npm" || !rest.includes("start")) return null;
  const dashes = rest.indexOf("--");
  if (dashes >= 0) return rest.slice(dashes + 1);
  if (rest.length > 1) throw new Error("npm start needs -- before arguments.");
  return null;
}

/** A job file of the reader's own is taken to be like `quickstart`. */
function checkOverrides([command, job, ...rest]: string[]): void {
  if (!["train", "eval", "submit"].includes(command)) return;
  const valuesOf = (flag: string) =>
    rest.filter((_, index) => rest[index - 1] === flag);
  const [preset] = valuesOf("--preset");
  const overrides = valuesOf("--set");
  if (FILES.includes(job)) loadJob(join(packageRoot, job), overrides);
  else if (recipeNames().includes(job?.split("/")[0])) {
    loadJob(withPreset(job, preset), overrides);
  } else loadJob("quickstart", overrides);
}

/** These scripts start work as they load, so their flags are read from their source. */
function checkNpmScript([name, ...rest]: string[]): void {
  if (!Object.hasOwn(scripts, name)) {
    throw new Error(`package.json has no script ${name}.`);
  }
  if (rest.length > 0 && rest[0] !== "--") {
    throw new Error(`npm run ${name} needs -- before arguments.`);
  }
  const entry = scripts[name].match(/--import tsx (\S+)/)?.[1];
  if (!entry) return;
  const beside = FILES.filter((path) => dirname(path) === dirname(entry));
  const source = (entry.endsWith("/main.ts") ? beside : [entry]).map(read);
  for (const word of rest) {
    const flag = word.match(/^--([\w-]+)/)?.[1];
    if (!flag || flag === "help") continue;
    const declared = new RegExp(`"--${flag}[ "]|\\b${flag}"?: \\{\\s*type:`);
    if (!source.some((text) => declared.test(text))) {
      throw new Error(`${entry} has no flag --${flag}.`);
    }
  }
}
