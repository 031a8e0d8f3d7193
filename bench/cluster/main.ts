/**
 * `npm run bench:cluster`: the real services and Redis, around an engine that only
 * waits. Exits with 1 if a target is missed.
 */

import { Command, Option } from "commander";
import { runCommand } from "../command.ts";
import { describeMachine } from "../saved.ts";
import { withScratchFolder } from "../scratch.ts";
import { withCluster } from "./cluster.ts";
import { install } from "./installation.ts";
import { MEMORY_FLAGS, measureMemory } from "./memory.ts";
import { judge, type Report } from "./report.ts";
import { measureIntake, measureScaling } from "./speed.ts";

const PARTS = ["scaling", "processes", "intake", "memory"] as const;

type Part = (typeof PARTS)[number];

async function benchmark({
  only,
  json,
}: {
  only?: Part;
  json?: boolean;
}): Promise<void> {
  const report: Report = { version: 1, machine: describeMachine() };
  await withScratchFolder(async (folder) => {
    const installation = await install(folder);
    for (const part of only ? [only] : PARTS) {
      console.error(`Measuring ${part}`);
      const nodeFlags = part === "memory" ? MEMORY_FLAGS : [];
      await withCluster({ ...installation, nodeFlags }, async (cluster) => {
        if (part === "scaling")
          report.scaling = await measureScaling(
            cluster,
            "together",
            console.error,
          );
        if (part === "processes")
          report.processes = await measureScaling(
            cluster,
            "apart",
            console.error,
          );
        if (part === "intake") report.intake = await measureIntake(cluster);
        if (part === "memory") report.memory = await measureMemory(cluster);
      });
    }
  });
  const { text, met } = judge(report);
  console.log(json ? JSON.stringify({ ...report, met }) : text);
  if (!met) process.exitCode = 1;
}

await runCommand(
  new Command("npm run bench:cluster --")
    .description("Measure a cluster's scaling, intake and memory.")
    .addOption(new Option("--only <part>", "run one part").choices(PARTS))
    .option("--json", "print the results as JSON")
    .action(benchmark),
);
