/** The commands that describe, convert and make data. Each loads when it is run. */

import { type Command, Option } from "commander";
import { each, nonNegative, wholeNumber } from "../flags.ts";

export interface DataFlags {
  config?: string;
  split?: string;
  revision?: string;
  convert?: string;
  prompt?: string;
  gold?: string;
  decimalMark?: "point" | "comma";
  system?: string;
  limit?: number;
  json?: boolean;
}

export interface InspectFlags extends DataFlags {
  model?: string;
  job?: string;
  set?: string[];
}

export interface WriteFlags extends DataFlags {
  allColumns?: boolean;
  set?: string[];
  input?: string;
  seed: number;
  heldOut?: number;
  out?: string;
  prefix?: string;
  force?: boolean;
}

const SOURCE = "a data file, or a Hub set as hub:OWNER/NAME";

export function decimalMarkOption(): Option {
  const option = new Option("--decimal-mark <mark>", "in the golds");
  return option.choices(["point", "comma"]);
}

export function addDataCommand(program: Command): void {
  const data = program
    .command("data")
    .description("describe, convert or generate rows");
  const reading = (name: string, description: string): Command =>
    data
      .command(name)
      .description(description)
      .option("--config <name>", "a Hub set's config")
      .option("--split <name>", "a Hub set's split (default: train)")
      .option("--revision <name>", "a Hub set's branch, tag or commit")
      .option("--convert <name>", "a recipe's converter, to rewrite each row")
      .option("--prompt <column>", "the prompt's column, or a path such as a.b")
      .option("--gold <column>", "the gold's column, or a path")
      .addOption(decimalMarkOption())
      .option("--system <text>", "a system message for prompts that are text")
      .option("--limit <count>", "only the first so many rows", wholeNumber(1))
      .option("--json", "print the result as JSON");
  const writing = (name: string, description: string): Command =>
    reading(name, description)
      .option("--out <folder>", "write train.jsonl there, in place of printing")
      .option(
        "--held-out <size>",
        "write this share or number of the rows to test.jsonl",
        nonNegative,
      )
      .option("--seed <number>", "of the rows and the split", wholeNumber(0), 0)
      .option("--prefix <text>", "put before both files' names")
      .option("--force", "replace files that are there");

  reading("inspect", "describe the rows as a job would read them")
    .argument("[source]", SOURCE)
    .option(
      "--model <model>",
      "also count tokens, and show a prompt as it does",
    )
    .option("--job <job>", "a job or recipe: its training rows and its model")
    .option("--set <key=value>", "set an option of that job", each)
    .action(async (source, flags) =>
      (await import("./inspect.ts")).run(source, flags),
    );

  writing("convert", "print the rows as JSON Lines of prompt and gold")
    .argument("<source>", SOURCE)
    .option("--all-columns", "keep the other columns too")
    .action(async (source, flags) =>
      (await import("./write.ts")).convert(source, flags),
    );

  writing("make", "generate rows, or make them from a set with a converter")
    .argument("<name>", `a generator; with --convert, also ${SOURCE}`)
    .option("--set <option=value>", "a generator's option, as YAML", each)
    .option("--input <file>", "a file that the generator reads")
    .action(async (name, flags) =>
      (await import("./write.ts")).make(name, flags),
    );
}
