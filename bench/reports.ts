/**
 * `npm run bench:reports -- RUN`: a report of 100,000 steps, beside a program that
 * only parses the same lines. The steps are those of a real run, over and over.
 */

import { statSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { at } from "../lib/arrays.ts";
import { duration, size } from "../lib/figures.ts";
import { packageRoot } from "../lib/package.ts";
import { logName } from "../lib/runs/logs.ts";
import { runProcess } from "./process.ts";
import { repeatRun, runWithSteps } from "./repeated-run.ts";
import { withScratchFolder } from "./scratch.ts";

const STEPS = 100_000;
const PARSE = `for (const line of fs.readFileSync(process.argv[1], "utf8").trim().split("\\n")) JSON.parse(line)`;
const TELL_USAGE = `data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.cpuUsage())))`;

const { args } = new Command("npm run bench:reports --")
  .argument("<run>", "a run folder, whose steps are repeated", runWithSteps)
  .parse();

await withScratchFolder(async (folder) => {
  repeatRun(at(args, 0), folder, STEPS);
  const log = join(folder, logName("metrics"));
  const main = join(packageRoot, "dist", "cli", "main.js");
  const bare = await measured("-e", PARSE, log);
  const report = await measured(
    main,
    "report",
    folder,
    "--out",
    join(folder, "report"),
  );
  console.log(`${STEPS} steps, ${size(statSync(log).size)} of metrics`);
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
