import type { Command } from "commander";
import { wholeNumber } from "../flags.ts";

export function addUiCommand(program: Command): void {
  program
    .command("ui")
    .description("show this machine's runs in a web page")
    .argument("[folder]", "a run folder, or a folder of them", "runs")
    .option(
      "--port <port>",
      "on loopback (default: any that is free)",
      wholeNumber(0, 65_535),
    )
    .option("--json", "print the page's URL as JSON")
    .action(async (folder, flags) =>
      (await import("./show.ts")).run(folder, flags),
    );
}
