/** `cohort serve`: starts services, and on SIGTERM or Ctrl-C drains them. */

import { once } from "node:events";
import { CohortError } from "../lib/errors.ts";
import { createLog } from "../lib/service/log.ts";
import type { Service } from "../lib/transport/transport.ts";
import type { ServeFlags } from "./serve/command.ts";
import { startOnDevices } from "./serve/gpus.ts";
import { settingsOf } from "./serve/settings.ts";
import { exitCodeOf, onStopSignal } from "./signals.ts";

export async function run(
  name: Service | "all",
  flags: ServeFlags,
): Promise<void> {
  const settings = settingsOf(name, flags);
  const log = createLog(settings.logLevel);
  process.removeAllListeners("warning");
  process.on("warning", ({ message }) => log.warn(message));
  process.on("uncaughtException", (err) => {
    log.fatal({ service: name, err }, "Stopping on an error");
    process.exit(1);
  });

  const draining = new AbortController();
  const drained = once(draining.signal, "abort");
  onStopSignal({
    first(signal): void {
      log.info({ service: name, signal }, "Draining");
      draining.abort(new CohortError("The service is draining."));
    },
    second: (signal) => process.exit(exitCodeOf(signal)),
  });

  const running = await startOnDevices(settings, flags, log, draining.signal);
  log.info({ service: name, ...running.addresses }, "Listening");
  await Promise.race([drained, running.failed]);
  await running.close();
  log.info({ service: name }, "Stopped");
}
