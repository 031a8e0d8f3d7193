/**
 * `npm run bench:reports -- RUN`: a report of 100,000 steps, beside a program that
 * only parses the same lines. The steps are those of a real run, over and over.
 */

import fs from "node:fs";
import { join } from "node:path";
import { duration, size } from "../cli/terminal/text.ts";
import { at } from "../lib/arrays.ts";
import { InputError } from "../lib/errors.ts";
import { packageRoot } from "../lib/package.ts";
import { LogReader } from "../lib/runs/log-reader.ts";
import { RECORD } from "../lib/runs/record.ts";
import { runProcess } from "./process.ts";
import { withScratchFolder } from "./scratch.ts";

const STEPS = 100_000;
const PARSE = `for (const line of fs.readFileSync(process.argv[1], "utf8").trim().split("\\n")) JSON.parse(line)`;
const TELL_USAGE = `data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.cpuUsage())))`;

const [, , run = ""] = process.argv;
const lines = [...new LogReader(run, "metrics")];
if (lines.length === 0)
  throw new InputError("Name a run folder that has steps.");

await withScratchFolder(async (folder) => {
  const log = join(folder, "metrics.jsonl");
  fs.copyFileSync(join(run, RECORD), join(folder, RECORD));
  const file = fs.openSync(log, "w");
  for (let step = 1; step <= STEPS; step++) {
    const line = {
      ...at(lines, step % lines.length),
      step,
      stepsLeft: STEPS - step,
    };
    fs.writeFileSync(file, `${JSON.stringify(line)}\n`);
  }
  fs.closeSync(file);

  const main = join(packageRoot, "dist", "cli", "main.js");
  const bare = await measured("-e", PARSE, log);
  const report = await measured(
    main,
    "report",
    folder,
    "--out",
    join(folder, "report"),
  );
  console.log(`${STEPS} steps, ${size(fs.statSync(log).size)} of metrics`);
  for (const [name, { seconds, bytes }] of Object.entries({ bare, report })) {
    const ratio = (seconds / bare.seconds).toFixed(1);
    console.log(
      `${name}: ${duration(seconds)} of CPU (${ratio}x), peak memory ${size(bytes)}`,
    );
  }
});

/** CPU time, which other work on the machine disturbs less than wall time. */
async function measured(
  ...args: string[]
): Promise<{ seconds: number; bytes: number }> {
  const { stdout, usage } = await runProcess(process.execPath, [
    "--import",
    TELL_USAGE,
    ...args,
  ]);
  const { user, system } = JSON.parse(stdout.slice(stdout.lastIndexOf("{")));
  return { seconds: (user + system) / 1e6, bytes: usage.peakMemoryBytes };
}
