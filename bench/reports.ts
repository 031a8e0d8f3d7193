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
  const bare = await runProcess(process.execPath, ["-e", PARSE, log]);
  const report = await runProcess(process.execPath, [
    main,
    "report",
    folder,
    "--out",
    join(folder, "report"),
  ]);
  console.log(`${STEPS} steps, ${size(fs.statSync(log).size)} of metrics`);
  for (const [name, { usage }] of Object.entries({ bare, report })) {
    const ratio = (usage.wallSeconds / bare.usage.wallSeconds).toFixed(1);
    console.log(
      `${name}: ${duration(usage.wallSeconds)} (${ratio}x), peak memory ${size(usage.peakMemoryBytes)}`,
    );
  }
});
