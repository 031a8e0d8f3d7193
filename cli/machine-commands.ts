/** The commands that ready and check a machine. Each loads when it is run. */

import { type Command, Option } from "commander";
import { deviceOption, jsonOption } from "./flags.ts";

export function addMachineCommands(program: Command): void {
  program
    .command("setup")
    .description("install the engine's runtime now, and not at its first use")
    .addOption(deviceOption("whose runtime; gpu needs no GPU to be present"))
    .addOption(jsonOption())
    .action(async (flags) => (await import("./setup.ts")).run(flags));

  const setting = (flags: string, description: string, name: string): Option =>
    new Option(flags, description).env(`COHORT_${name}`);
  program
    .command("doctor")
    .description("check this machine, and say how to mend what is wrong")
    .addOption(deviceOption("the device to check (default: auto)"))
    .addOption(setting("--redis-url <url>", "a Redis to check", "REDIS_URL"))
    .addOption(
      setting("--servers-file <file>", "servers to check", "SERVERS_FILE"),
    )
    .addOption(jsonOption())
    .action(async (flags) => (await import("./doctor/doctor.ts")).run(flags));
}
