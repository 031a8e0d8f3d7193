/**
 * `npm run bench:scale`: `cohort train` on ten times the work, on larger models, and
 * for thousands of steps. Exits with 1 if a target is missed.
 */

import { Command, Option } from "commander";
import { runCommand } from "../command.ts";
import { isMet } from "../part.ts";
import { targetTable } from "../report.ts";
import { describeMachine } from "../saved.ts";
import { withScratchFolder } from "../scratch.ts";
import { measureGrowth } from "./growth.ts";
import type { Result } from "./result.ts";
import { measureShape } from "./shapes.ts";
import { calculateSizing } from "./sizing.ts";
import { measureSoak } from "./soak.ts";

const PARTS = {
  growth: measureGrowth,
  "0.6b": () => measureShape("Qwen3-0.6B"),
  "4b": () => measureShape("Qwen3-4B"),
  soak: () => withScratchFolder(measureSoak),
  sizing: () => withScratchFolder(calculateSizing),
} satisfies Record<string, () => Promise<Result>>;

const NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];

async function benchmark({ only = NAMES }): Promise<void> {
  console.log(describeMachine());
  for (const name of only) {
    console.log(`\n## ${name}\n`);
    const { blocks, targets } = await PARTS[name]();
    console.log([...blocks, targetTable(targets)].join("\n\n"));
    if (!targets.every(isMet)) process.exitCode = 1;
  }
}

await runCommand(
  new Command("npm run bench:scale --")
    .description("Measure how memory and time grow with the work.")
    .addOption(
      new Option("--only <parts...>", "run these parts").choices(NAMES),
    )
    .action(benchmark),
);
