/** `cohort report` and its flags. It loads when it is run. */

import type { Command } from "commander";

export interface ReportFlags {
  out: string;
  json?: boolean;
}

export function addReportCommand(program: Command): void {
  program
    .command("report")
    .description("write a summary, a web page, CSV files and plots of runs")
    .argument("<runs...>", "run folders, finished or not; several are compared")
    .option("--out <folder>", "where to write them", "report")
    .option("--json", "print the files, figures and findings as JSON")
    .action(async (runs, flags) =>
      (await import("./report.ts")).run(runs, flags),
    );
}
