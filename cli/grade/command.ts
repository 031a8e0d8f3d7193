/** `cohort grade` and its flags. It loads when it is run. */

import type { Command } from "commander";
import { type DataFlags, decimalMarkOption } from "../data/commands.ts";
import { each } from "../flags.ts";

export interface GradeFlags
  extends Pick<DataFlags, "gold" | "decimalMark" | "json"> {
  reward?: string[];
  job?: string;
  reply?: string;
}

export function addGradeCommand(program: Command): void {
  program
    .command("grade")
    .description("score a file of replies, without a model")
    .argument("<file>", "rows of reply and gold, in any format of data")
    .option(
      "--reward <reward>",
      "a reward's name, its file, or its options as a YAML mapping; may be repeated (default: number)",
      each,
    )
    .option("--job <job>", "a job file or a recipe, whose rewards to use")
    .option("--reply <column>", "the reply's column")
    .option("--gold <column>", "the gold's column, or a path such as a.b")
    .addOption(decimalMarkOption())
    .option("--json", "print a line of JSON for each row")
    .action(async (file, flags) =>
      (await import("./grade.ts")).run(file, flags),
    );
}
