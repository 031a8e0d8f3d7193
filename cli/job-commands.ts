/** The commands that start a job file and train it. Each loads when it is run. */

import { type Command, Option } from "commander";
import {
  jsonOption,
  port,
  presetOption,
  setOption,
  wholeNumber,
} from "./flags.ts";

export function addJobCommands(program: Command): void {
  program
    .command("train")
    .description("train a model on this machine")
    .argument("<job>", "a job file, or a recipe's name such as quickstart")
    .addOption(presetOption())
    .addOption(setOption())
    .option("--out <folder>", "the run folder (default: runs/NAME-TIMESTAMP)")
    .option("--resume", "go on with the run in --out, or with the job's latest")
    .option(
      "--dry-run",
      "check and print the job and its memory, but do not train",
    )
    .option(
      "--probe [groups]",
      "a dry run that samples some groups (default: 16), to see if they can teach",
      wholeNumber(1, 1024),
    )
    .option(
      "--check-rewards",
      "score the job's rewardChecks, with no model, and stop",
    )
    .addOption(
      new Option("--ui", "serve a web page of the run, until Ctrl-C").conflicts(
        ["dryRun", "probe", "checkRewards"],
      ),
    )
    .addOption(
      new Option(
        "--ui-port <port>",
        "that page's port, on loopback (default: any that is free)",
      )
        .argParser(port)
        .implies({ ui: true }),
    )
    .addOption(jsonOption())
    .action(async (job, flags) => (await import("./train.ts")).run(job, flags));

  program
    .command("init")
    .description("print a job file to start from")
    .option(
      "--from-trl <file>",
      "convert a TRL YAML config, and list what is not carried over",
    )
    .addOption(jsonOption())
    .action(async (flags) => (await import("./init.ts")).run(flags));

  program
    .command("recipes")
    .description("list the built-in recipes, or print one")
    .argument("[name]", "a recipe or a preset, such as gsm8k/small")
    .addOption(jsonOption())
    .action(async (name, flags) =>
      (await import("./recipes.ts")).run(name, flags),
    );
}
