import type { Command } from "commander";
import { CohortError, InputError } from "../lib/errors.ts";

/** Runs a benchmark's command, and gives an expected failure without its stack. */
export async function runCommand(command: Command): Promise<void> {
  try {
    await command.parseAsync();
  } catch (error) {
    if (!(error instanceof CohortError)) throw error;
    console.error(error.message);
    process.exitCode = error instanceof InputError ? 2 : 1;
  }
}
