import type { Command } from "commander";
import { createProgram } from "../../cli/program.ts";

/** The commands that do work, as opposed to those that only hold others. */
export function leavesOf(command: Command): Command[] {
  return command.commands.length > 0
    ? command.commands.flatMap(leavesOf)
    : [command];
}

/** Throws the parser's message if `cohort WORDS` would be refused. It runs nothing. */
export function checkCommandLine(words: string[]): void {
  const program = createProgram();
  const leaves = leavesOf(program);
  for (const command of [program, ...program.commands, ...leaves]) {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    for (const option of command.options) option.envVar = undefined;
  }
  for (const command of leaves) command.action(() => {});
  try {
    program.parse(words, { from: "user" });
  } catch (error) {
    // --help and --version end the parse too.
    if (error.exitCode !== 0) throw error;
  }
}
