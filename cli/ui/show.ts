/** `cohort ui`. */

import { dirname, resolve } from "node:path";
import { InputError } from "../../lib/errors.ts";
import { statOf } from "../../lib/job/layers.ts";
import { isRunFolder, readRecord } from "../../lib/runs/record.ts";
import { print, printJson } from "../terminal/output.ts";
import { idOf } from "./runs.ts";
import { runsIn, serveRuns, untilStopped } from "./server.ts";

export async function run(
  given: string,
  flags: { port?: number; json?: boolean },
): Promise<void> {
  const folder = resolve(given);
  if (statOf(folder) !== "folder") {
    throw new InputError(
      `${given} is not a folder. Give a run folder, or a folder of them.`,
    );
  }
  const isRun = isRunFolder(folder);
  // The list passes over a damaged run in silence, but this one was asked for.
  if (isRun) readRecord(folder);
  const store = runsIn(isRun ? dirname(folder) : folder);
  const page = await serveRuns(store, { port: flags.port, portFlag: "--port" });
  const url = isRun ? `${page}#/jobs/${idOf(folder)}` : page;
  const stopped = untilStopped();
  if (flags.json) printJson({ url });
  else print([url]);
  process.stderr.write("Serving the page until Ctrl-C.\n");
  await stopped;
}
