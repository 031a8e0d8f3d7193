/**
 * `npm run bench:data`: the time and memory that a million rows take, in each
 * format, from the file to the first step's rollouts. Each opens in its own process.
 */

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Command, Option } from "commander";
import { wholeNumber } from "../cli/flags.ts";
import { nodeArguments } from "../lib/package.ts";
import { FORMATS, writeRows } from "./data/files.ts";
import type { Opened } from "./data/open.ts";
import { table } from "./report.ts";
import { withScratchFolder } from "./scratch.ts";

const TARGET_MB = 500;
const HELD_OUT_ROWS = 1000;

const { rows, only, model } = new Command("npm run bench:data --")
  .option("--rows <count>", "in each file", wholeNumber(HELD_OUT_ROWS), 1e6)
  .addOption(new Option("--only <formats...>").choices(FORMATS))
  .option(
    "--model <model>",
    "whose tokenizer measures the prompts",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
  )
  .parse()
  .opts<{ rows: number; only?: string[]; model: string }>();

const lines = [["File", "Rows", "Size", "Seconds", "Peak memory"]];
let met = true;

await withScratchFolder(async (folder) => {
  const heldOut = join(folder, "held-out.jsonl");
  await writeRows(heldOut, "jsonl", HELD_OUT_ROWS);
  const measure = async (label: string, train: string): Promise<void> => {
    const job = { model, data: { train, eval: heldOut } };
    const words = [...nodeArguments("bench/data/open"), JSON.stringify(job)];
    const opened: Opened = JSON.parse(
      execFileSync(process.execPath, words, { encoding: "utf8" }),
    );
    const megabytes = opened.peakBytes / 1e6;
    met &&= megabytes < TARGET_MB;
    lines.push([
      label,
      opened.rows.toLocaleString("en"),
      `${Math.round(statSync(train).size / 1e6)} MB`,
      opened.seconds.toFixed(1),
      `${Math.round(megabytes)} MB`,
    ]);
    console.error(lines.at(-1)?.join("  "));
  };
  await measure("jsonl, for comparison", heldOut);
  for (const format of only ?? FORMATS) {
    const file = join(folder, `rows.${format}`);
    await writeRows(file, format, rows);
    await measure(format, file);
    await rm(file);
  }
});

console.log(table(lines));
console.log(`Target under ${TARGET_MB} MB: ${met ? "met" : "MISSED"}.`);
process.exitCode = met ? 0 : 1;
