/** `npm run fuzz`: a long round of each target, from a new seed each time. */

import { randomInt } from "node:crypto";
import { Argument, Command } from "commander";
import { describeFailures, fuzz, TARGETS } from "./round.ts";

const names = TARGETS.map(({ name }) => name);
const command = new Command("npm run fuzz --")
  .addArgument(new Argument("[targets...]", "by default, all").choices(names))
  .option("--seconds <n>", "for each target", Number, 60)
  .option("--cases <n>", "the most for each target", Number)
  .option("--seed <n>", "of the first case", Number, randomInt(2 ** 30))
  .parse();
const chosen = command.args.length > 0 ? command.args : names;

console.log(`From seed ${command.opts().seed}`);
for (const { name, file } of TARGETS.filter((t) => chosen.includes(t.name))) {
  const round = await fuzz(file, { ...command.opts(), mostFailures: 8 });
  const failures = describeFailures(name, round);
  console.log(
    `${name}: ${round.read} read, ${round.refused} refused, ${failures.length} failed`,
  );
  for (const failure of failures) console.log(`\n${failure}\n`);
  if (failures.length > 0) process.exitCode = 1;
}
