/**
 * Many rollout workers in one process, as many more as each message says. Each is
 * started as `cohort serve` starts it, with its own connections, caches and listing.
 */

import { Command } from "commander";
import { addServeCommand, type ServeFlags } from "../../cli/serve/command.ts";
import { settingsOf } from "../../cli/serve/settings.ts";
import { startServices } from "../../cli/serve/start.ts";
import { at, range } from "../../lib/arrays.ts";
import { createLog } from "../../lib/service/log.ts";

const program = new Command();
addServeCommand(program);
const serve = at(program.commands, 0).action(() => {});
serve.parse(["rollout-worker"], { from: "user" });
const settings = settingsOf("rollout-worker", serve.opts<ServeFlags>());
const log = createLog(settings.logLevel);

process.on("message", async (count) => {
  if (typeof count !== "number") return;
  for (const _ of range(count)) {
    await startServices(settings, log, new AbortController().signal);
  }
  log.info("Grown");
});
process.channel?.ref();
log.info("Listening");
