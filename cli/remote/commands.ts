/** The commands that talk to a cluster's API. Each loads when it is run. */

import { type Command, Option } from "commander";
import { jsonOption, presetOption, setOption, wholeNumber } from "../flags.ts";

export interface RemoteFlags {
  url: string;
  tokenFile?: string;
  json?: boolean;
}

export const DEFAULT_URL = "http://127.0.0.1:8080";

const ID = "the job's id";

export function addRemoteCommands(program: Command): void {
  const remote = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .addOption(
        new Option("--url <url>", "the cluster's API")
          .env("COHORT_URL")
          .default(DEFAULT_URL),
      )
      .option(
        "--token-file <file>",
        "holds the token, in place of COHORT_TOKEN",
      )
      .addOption(jsonOption());

  remote("submit", "send a job to a cluster, with its data files")
    .argument("<job>", "a job file, or a recipe's name such as quickstart")
    .addOption(presetOption())
    .addOption(setOption())
    .option("--watch", "then follow the job to its end")
    .option("--idempotency-key <key>", "a repeat with this key adds no job")
    .action(async (job, flags) =>
      (await import("../submit.ts")).run(job, flags),
    );

  remote("jobs", "list a cluster's jobs, or show or delete one")
    .argument("[id]", ID)
    .option("--state <state>", "list only the jobs in this state")
    .option(
      "--limit <count>",
      "list the newest so many (default: 50)",
      wholeNumber(1),
    )
    .addOption(
      new Option("--delete", "delete the job and its files").conflicts([
        "state",
        "limit",
      ]),
    )
    .action(async (id, flags) => (await import("../jobs.ts")).run(id, flags));

  remote("watch", "follow a job to its end")
    .argument("<id>", ID)
    .action(async (id, flags) => (await import("../watch.ts")).run(id, flags));

  const actions = [
    ["pause", "save a job and free its learner"],
    ["resume", "queue a paused or failed job again"],
    ["cancel", "end a job for good"],
  ] as const;
  for (const [action, description] of actions) {
    remote(action, description)
      .argument("<id>", ID)
      .action(async (id, flags) =>
        (await import("../control.ts")).run(action, id, flags),
      );
  }

  remote("download", "copy a job's run folder to this machine")
    .argument("<id>", ID)
    .option("--out <folder>", "a new or empty folder (default: runs/ID)")
    .action(async (id, flags) =>
      (await import("../download.ts")).run(id, flags),
    );
}
