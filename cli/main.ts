#!/usr/bin/env node
/** The `cohort` command: runs what its words name, and exits with the right code. */

import { statSync } from "node:fs";
import { CommanderError } from "commander";
import { CohortError, InputError } from "../lib/errors.ts";
import { createProgram, LOCAL } from "./program.ts";
import { inert } from "./terminal/text.ts";

const program = createProgram().hook("preSubcommand", async (_, command) => {
  // Where a cluster's token is sent, or who is let in, is not for a stray file to say.
  if (command.helpGroup() !== LOCAL) return;
  if (!statSync(".env", { throwIfNoEntry: false })?.isFile()) return;
  (await import("./dot-env.ts")).loadDotEnv();
});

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
