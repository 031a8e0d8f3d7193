import { join } from "node:path";
import type { Argument, Command, Option } from "commander";
import { expect, test } from "vitest";
import { createProgram } from "../../cli/program.ts";
import { packageRoot } from "../../lib/package.ts";
import { checkCommandLine, leavesOf } from "./command-line.ts";

const OPENING = `# Commands

Generated from the command's own parser by \`npm run reference\`. In a checkout, \`npm start -- ARGS\` is \`cohort ARGS\`.

Results go to standard output and progress to standard error. A flag comes before its variable. Every command but \`serve\`
and those that call a cluster first reads \`./.env\`, for the variables that are not set already.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed |
| 2 | Bad input: a flag, the job, the data, the model, the run folder, or a request that the API refuses |
| 130, 143 | Stopped by SIGINT (Ctrl-C) or SIGTERM |
`;

/** A default that a description gives in words, since the command works it out. */
const IN_WORDS = / \(default: ([^)]*)\)$/;

const commands = leavesOf(createProgram());

const code = (text) => `\`${text}\``;
const capital = (text) => text.replace(/^[a-z]+\b(?!:)/, upperFirst);
const upperFirst = (word) => word[0].toUpperCase() + word.slice(1);

function nameOf(command: Command): string {
  const { parent } = command;
  return parent ? `${nameOf(parent)} ${command.name()}` : command.name();
}

/** Without the columns that no row fills. */
function table(heads: string[], rows: string[][]): string {
  const used = (_, column) => rows.some((row) => row[column]);
  const line = (cells) => `| ${cells.filter(used).join(" | ")} |`;
  const escaped = rows.map((row) =>
    row.map((cell) => cell.replace(/[|*]/g, "\\$&")),
  );
  const rule = `|${"---|".repeat(heads.filter(used).length)}`;
  return [line(heads), rule, ...escaped.map(line)].join("\n");
}

function argumentName(argument: Argument): string {
  const name = argument.name().toUpperCase() + (argument.variadic ? "..." : "");
  return argument.required ? name : `[${name}]`;
}

function flagName({ flags }: Option): string {
  return flags.replace(/<(.*)>|\[.*\]/, (whole, inner) =>
    (inner ?? whole).toUpperCase(),
  );
}

function rowOf(name: string, part: Argument | Option): string[] {
  const { description, argChoices, defaultValue } = part;
  const choices = argChoices ? `: ${argChoices.map(code).join(", ")}` : "";
  const given = defaultValue === undefined ? "" : code(defaultValue);
  const fallback =
    part.defaultValueDescription ?? IN_WORDS.exec(description)?.[1] ?? given;
  const { mandatory, envVar } = part as Option;
  return [
    code(name),
    envVar ? code(envVar) : "",
    mandatory ? "required" : fallback,
    capital(description.replace(IN_WORDS, "")) + choices,
  ];
}

function sectionOf(command: Command): string {
  const { registeredArguments: positional, options } = command;
  const usage = [
    nameOf(command),
    ...positional.map(argumentName),
    ...options.filter(({ mandatory }) => mandatory).map(flagName),
  ];
  const rows = [
    ...positional.map((argument) => rowOf(argumentName(argument), argument)),
    ...options.map((option) => rowOf(flagName(option), option)),
  ];
  return `## ${nameOf(command)}

${code(usage.join(" "))}: ${command.description()}.

${table(["Argument", "Variable", "Default", "Meaning"], rows)}
`;
}

test("the reference page has every command and flag as the parser has it", async () => {
  const contents = commands.map((command) => {
    const name = nameOf(command);
    const link = `[${code(name)}](#${name.replaceAll(" ", "-")})`;
    return [link, capital(command.description())];
  });
  const parts = [
    OPENING,
    `${table(["Command", "Does"], contents)}\n`,
    ...commands.map(sectionOf),
  ];
  await expect(parts.join("\n")).toMatchFileSnapshot(
    join(packageRoot, "docs/reference/cli.md"),
  );
});

test("every command takes --json, and describes all that it takes", () => {
  for (const command of commands) {
    const { registeredArguments, options } = command;
    const flags = options.map(({ long }) => long);
    expect(flags, nameOf(command)).toContain("--json");
    const parts = [...registeredArguments, ...options];
    expect(parts.filter(({ description }) => !description)).toEqual([]);
  }
});

test("a command line is checked without being run", () => {
  checkCommandLine(["train", "no-such-job.yaml", "--set", "steps=1"]);
  checkCommandLine(["data", "make", "--help"]);
  expect(() => checkCommandLine(["train", "a", "--sets"])).toThrow("--sets");
  expect(() => checkCommandLine(["serve", "apis"])).toThrow("Allowed choices");
  expect(() => checkCommandLine(["export", "run"])).toThrow("required option");
  expect(() => checkCommandLine(["data"])).toThrow();
});
