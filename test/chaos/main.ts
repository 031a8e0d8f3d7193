/** `npm run chaos`. Exits with 1 if a promise was broken. See docs/reference/chaos.md. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { Command, InvalidArgumentError, Option } from "commander";
import { wholeNumber } from "../../cli/flags.ts";
import { sum } from "../../lib/arrays.ts";
import { supportedKernels } from "../../lib/setup/processor.ts";
import { ensureRuntime } from "../../lib/setup/runtime.ts";
import { mountingPrefix } from "./disk.ts";
import { SAFEGUARDS } from "./product.ts";
import { runChaos } from "./run.ts";
import { FAULTS } from "./schedule.ts";

const SHOWN_PROBLEMS = 20;

function kindList(text) {
  const kinds = text.split(",");
  if (kinds.every((kind) => Object.hasOwn(FAULTS, kind))) return kinds;
  throw new InvalidArgumentError(
    `The kinds are ${Object.keys(FAULTS).join(", ")}.`,
  );
}

const options = new Command("npm run chaos --")
  .option("--seed <number>", "for the schedule and the jobs", wholeNumber(0), 0)
  .option("--faults <count>", "how many must land", wholeNumber(1), 200)
  .addOption(
    new Option("--kinds <list>", "only these, between commas")
      .argParser(kindList)
      .default(Object.keys(FAULTS), "all"),
  )
  .option("--job-steps <count>", "the first job's length", wholeNumber(1), 100)
  .addOption(
    new Option(
      "--without <safeguard>",
      "switch it off, to see the check fail",
    ).choices(Object.keys(SAFEGUARDS)),
  )
  .addOption(
    new Option(
      "--disk <kind>",
      "what is filled (default: tmpfs, if it can be mounted)",
    ).choices(["tmpfs", "shim"]),
  )
  .option("--keep", "keep the run store and the logs, even after a pass")
  .option("--json", "print the report as JSON")
  .parse()
  .opts();

/** Runs this command again, where it may mount. */
async function runUnder([program, ...prefix]) {
  const command = [
    process.execPath,
    ...process.execArgv,
    ...process.argv.slice(1),
  ];
  const child = spawn(program, [...prefix, ...command, "--disk", "tmpfs"], {
    stdio: "inherit",
  });
  process.once("exit", () => child.kill());
  return (await once(child, "exit"))[0] ?? 1;
}

function print({ faults, totals, problems, folder, seed, disk, seconds }) {
  for (const [kind, count] of Object.entries(faults)) {
    console.log(`${String(count).padStart(4)}  ${kind}`);
  }
  console.log(
    `${sum(Object.values(faults))} faults in ${seconds} s, with seed ${seed} and a ${disk} disk.`,
  );
  console.log(
    `${totals.jobs} jobs finished ${totals.steps} steps in ${totals.epochs} epochs. Of ${totals.places} places, ${totals.stale} were stale, ${totals.reissued} reissued and ${totals.setAside} set aside.`,
  );
  for (const { rule, id, text } of problems.slice(0, SHOWN_PROBLEMS)) {
    console.log(`Broken, ${rule}: ${id ? `${id}: ` : ""}${text}`);
  }
  console.log(
    problems.length > 0
      ? `FAILED. Problems: ${problems.length}.`
      : "Every check passed.",
  );
  if (folder) console.log(`The run store and services.log are in ${folder}.`);
}

async function run(disk) {
  await ensureRuntime({ kernels: supportedKernels()[0] });
  const started = performance.now();
  const elapsed = () => Math.round((performance.now() - started) / 1000);
  const say = (text) => console.error(`${elapsed()} s  ${text}`);
  const found = await runChaos({ ...options, disk }, say);
  const report = { ...found, seed: options.seed, disk, seconds: elapsed() };
  if (options.json) console.log(JSON.stringify(report));
  else print(report);
  return report.problems.length > 0 ? 1 : 0;
}

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => process.exit(1));
}
const prefix = options.disk ? null : mountingPrefix();
const code = await (prefix ? runUnder(prefix) : run(options.disk ?? "shim"));
process.stdout.write("", () => process.exit(code));
