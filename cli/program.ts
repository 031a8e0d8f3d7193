/**
 * Every command and its flags. A command's own code loads only when it is run, so
 * what these files import must stay light.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { packageRoot } from "../lib/package.ts";
import { addDataCommand } from "./data/commands.ts";
import { addExportCommand } from "./export/command.ts";
import { addGradeCommand } from "./grade/command.ts";
import { addJobCommands } from "./job-commands.ts";
import { addMachineCommands } from "./machine-commands.ts";
import { addRemoteCommands } from "./remote/commands.ts";
import { addReportCommand } from "./report/command.ts";
import { addSamplingCommands } from "./sampling-commands.ts";
import { addServeCommand } from "./serve/command.ts";
import { inert } from "./terminal/text.ts";
import { addUiCommand } from "./ui/command.ts";

/** The heading, in the help, of the commands that involve no cluster. */
export const LOCAL = "On this machine:";

/** Its parser throws a `CommanderError` in place of exiting. */
export function createProgram(): Command {
  const { version, description } = JSON.parse(
    readFileSync(join(packageRoot, "package.json"), "utf8"),
  );
  const program = new Command("cohort")
    .description(description)
    .version(version)
    .configureOutput({ outputError: (text, write) => write(inert(text)) })
    .exitOverride();

  program.commandsGroup(LOCAL);
  addJobCommands(program);
  addSamplingCommands(program);
  addGradeCommand(program);
  addDataCommand(program);
  addExportCommand(program);
  addReportCommand(program);
  addUiCommand(program);
  addMachineCommands(program);

  program.commandsGroup("On a cluster:");
  addServeCommand(program);
  addRemoteCommands(program);
  return program.commandsGroup("Help:").helpCommand(true);
}
