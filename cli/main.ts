#!/usr/bin/env node
/** The `cohort` command: its flags and exit codes. A command loads when it is run. */

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError, Option } from "commander";
import { CohortError, InputError } from "../lib/errors.ts";
import { packageRoot } from "../lib/package.ts";
import { addDataCommand } from "./data/commands.ts";
import { addExportCommand } from "./export/command.ts";
import { each, wholeNumber } from "./flags.ts";
import { addGradeCommand } from "./grade/command.ts";
import { addMachineCommands } from "./machine-commands.ts";
import { addRemoteCommands } from "./remote/commands.ts";
import { addReportCommand } from "./report/command.ts";
import { addSamplingCommands } from "./sampling-commands.ts";
import { addServeCommand } from "./serve/command.ts";
import { inert } from "./terminal/text.ts";
import { addUiCommand } from "./ui/command.ts";

const { version, description } = JSON.parse(
  readFileSync(join(packageRoot, "package.json"), "utf8"),
);

const SET = "set an option of the job to a YAML value; may be repeated";
const PRESET = "a preset of the recipe, such as small";
const JSON_RESULT = "print the result as JSON";

const program = new Command("cohort")
  .description(description)
  .version(version)
  .configureOutput({ outputError: (text, write) => write(inert(text)) })
  .exitOverride();

program
  .command("train")
  .description("train a model on this machine")
  .argument("<job>", "a job file, or a recipe's name such as quickstart")
  .option("--preset <name>", PRESET)
  .option("--set <key=value>", SET, each)
  .option("--out <folder>", "the run folder (default: runs/NAME-TIMESTAMP)")
  .option("--resume", "go on with the run in --out, or with the job's latest")
  .option(
    "--dry-run",
    "check and print the job and its memory, but do not train",
  )
  .option(
    "--probe [groups]",
    "a dry run that samples some groups (default: 16), to see if they can teach",
    wholeNumber(1, 1024),
  )
  .option(
    "--check-rewards",
    "score the job's rewardChecks, with no model, and stop",
  )
  .addOption(
    new Option("--ui", "serve a web page of the run, until Ctrl-C").conflicts([
      "dryRun",
      "probe",
      "checkRewards",
    ]),
  )
  .addOption(
    new Option(
      "--ui-port <port>",
      "its port, on loopback (default: any that is free)",
    )
      .argParser(wholeNumber(0, 65_535))
      .implies({ ui: true }),
  )
  .option("--json", JSON_RESULT)
  .hook("preAction", loadDotEnv)
  .action(async (job, flags) =>
    (await import("./train.ts")).run(await presetOf(job, flags), flags),
  );

addSamplingCommands(program);
addExportCommand(program);

program
  .command("init")
  .description("print a job file to start from")
  .option(
    "--from-trl <file>",
    "convert a TRL YAML config, and list what is not carried over",
  )
  .option("--json", JSON_RESULT)
  .action(async (flags) => (await import("./init.ts")).run(flags));

program
  .command("recipes")
  .description("list the built-in recipes, or print one")
  .argument("[name]", "a recipe or a preset, such as gsm8k/small")
  .option("--json", JSON_RESULT)
  .action(async (name, flags) =>
    (await import("./recipes.ts")).run(name, flags),
  );

addMachineCommands(program);
addDataCommand(program);
addGradeCommand(program);
addReportCommand(program);
addUiCommand(program);
addServeCommand(program);
addRemoteCommands(program);

/** For tokens and keys. A variable that is already set keeps its value. */
function loadDotEnv(): void {
  if (!statSync(".env", { throwIfNoEntry: false })?.isFile()) return;
  process.loadEnvFile();
  process.stderr.write("Read variables from .env\n");
}

async function presetOf(
  job: string,
  flags: { preset?: string },
): Promise<string> {
  return (await import("../lib/job/recipes.ts")).withPreset(job, flags.preset);
}

function report(error: unknown): number {
  // Commander has had its say, be it help or a fault.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const bug = error instanceof Error ? error.stack : undefined;
  const text = error instanceof CohortError ? error.message : (bug ?? error);
  process.stderr.write(inert(`error: ${text}\n`));
  return error instanceof InputError ? 2 : 1;
}

// A reader that goes away, as `head` does, must not end a run.
process.stderr.on("error", () => {});
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exit(report(error));
});

const code = await program.parseAsync().then(() => 0, report);
// Set-up that a fault has overtaken may still be running, so this does not wait.
process.stdout.write("", () =>
  process.stderr.write("", () => process.exit(code)),
);
