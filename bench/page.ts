/**
 * `npm run bench:page -- RUN`: how long the web page takes to show a real run's steps
 * repeated to 100,000, beside the same repeated to 100.
 */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Command } from "commander";
import { chromium, type Page } from "playwright-core";
import { wholeNumber } from "../cli/flags.ts";
import { at } from "../lib/arrays.ts";
import { packageRoot } from "../lib/package.ts";
import { LogReader } from "../lib/runs/log-reader.ts";
import { type Log, logName } from "../lib/runs/logs.ts";
import { findChromium } from "../test/web/chromium.ts";
import { repeatRun, runWithSteps } from "./repeated-run.ts";
import { table } from "./report.ts";
import { withScratchFolder } from "./scratch.ts";

/** The page's, in a function that runs there. */
declare const document: { querySelector(selector: string): unknown };

const SHORT = 100;
const SPIKE = 12_345;

const command = new Command("npm run bench:page --")
  .argument("<run>", "a run folder, whose steps are repeated", runWithSteps)
  .option("--steps <count>", "of the long run", wholeNumber(SHORT), 100_000)
  .parse();
const source = at(command.args, 0);
const lengths = [SHORT, command.opts<{ steps: number }>().steps];

/** Each step has one group, and the middle one a spike in its gradient. */
function writeRun(folder: string, steps: number): void {
  const samples = [...new LogReader(source, "samples")];
  const trained = samples.filter(({ split }) => split === "train");
  const replies = trained.filter(({ group }) => group === trained[0]?.group);
  repeatRun(source, folder, steps, (line) => {
    const { step } = line;
    const gradNorm = step === middleOf(steps) ? SPIKE : line.gradNorm;
    return {
      metrics: [{ ...line, gradNorm }],
      samples: replies.map((one) => ({ ...one, step, group: `train-${step}` })),
    };
  });
}

function middleOf(steps: number): number {
  return Math.floor(steps / 2);
}

/** In milliseconds, until the page shows what was asked for. */
async function measure(
  page: Page,
  url: string,
  steps: number,
): Promise<Record<string, number>> {
  const middle = middleOf(steps);
  const timed = async (
    act: () => Promise<unknown>,
    shown: string,
  ): Promise<number> => {
    const started = performance.now();
    await act();
    // A locator would look less and less often.
    await page.waitForFunction((it) => document.querySelector(it), shown);
    return performance.now() - started;
  };
  const go = (view: string) => (): Promise<unknown> => page.goto(url + view);
  const chart = (reading: string): string =>
    `[aria-label="Gradient norm"][aria-valuetext^="${reading}"] canvas`;
  const first = await timed(go(""), chart(`Step ${steps}:`));
  await page.getByRole("region", { name: "Diagnosis" }).waitFor();
  return {
    "The first view, which parses the log": first,
    "Loading the page again": await timed(
      () => page.reload(),
      chart(`Step ${steps}:`),
    ),
    "Zooming in, up to the spike": await timed(
      go(`?from=${middle - 40}&to=${middle}`),
      chart(`Step ${middle}: training 12,345`),
    ),
    "Opening that step's replies": await timed(
      go(`/replies?step=${middle}`),
      ".reply",
    ),
  };
}

await withScratchFolder(async (folder) => {
  const browser = await chromium.launch({ executablePath: findChromium() });
  const columns: Record<string, number>[] = [];
  // The first warms the browser up.
  for (const steps of [SHORT, ...lengths]) {
    const run = join(folder, `${columns.length}`);
    writeRun(run, steps);
    const megabytes = (log: Log): number =>
      Math.round(statSync(join(run, logName(log))).size / 1e6);
    console.error(
      `${steps} steps: ${megabytes("metrics")} MB of metrics, ${megabytes("samples")} MB of replies`,
    );
    const main = join(packageRoot, "dist/cli/main.js");
    const server = spawn(process.execPath, [main, "ui", run], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    try {
      const [url] = await once(createInterface(server.stdout), "line");
      const page = await browser.newPage();
      page.setDefaultTimeout(300_000);
      columns.push(await measure(page, url, steps));
      await page.close();
    } finally {
      server.kill();
    }
  }
  await browser.close();

  const [short, long] = [at(columns, 1), at(columns, 2)];
  const rows = Object.entries(short).map(([work, base]) => {
    const taken = long[work] ?? Number.NaN;
    return [
      work,
      `${Math.round(base)} ms`,
      `${Math.round(taken)} ms`,
      (taken / base).toFixed(1),
    ];
  });
  const heads = lengths.map((steps) => `${steps.toLocaleString("en")} steps`);
  console.log(table([["Until it is shown", ...heads, "Ratio"], ...rows]));
});
