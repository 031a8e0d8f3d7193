/** `cohort ui` and its flags. It loads when it is run. */

import type { Command } from "commander";
import { port } from "../flags.ts";

export function addUiCommand(program: Command): void {
  program
    .command("ui")
    .description("show this machine's runs in a web page")
    .argument("[folder]", "a run folder, or a folder of them", "runs")
    .option("--port <port>", "on loopback (default: any that is free)", port)
    .option("--json", "print the page's URL as JSON")
    .action(async (folder, flags) =>
      (await import("./show.ts")).run(folder, flags),
    );
}
