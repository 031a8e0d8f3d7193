/** `cohort doctor`. It calls only the Redis and the servers that its settings name. */

import type { DeviceSetting } from "../../lib/engine/engine.ts";
import { CohortError } from "../../lib/errors.ts";
import { counted } from "../../lib/figures.ts";
import { progressTo } from "../../lib/telemetry/events.ts";
import { print, printJson } from "../terminal/output.ts";
import { watched } from "../terminal/watch.ts";
import { type Check, check } from "./check.ts";
import { engineChecks } from "./engine.ts";
import { examineRedis, examineSandbox, serverChecks } from "./services.ts";

interface Flags {
  device?: DeviceSetting;
  redisUrl?: string;
  serversFile?: string;
  json?: boolean;
}

export async function run(flags: Flags): Promise<void> {
  const checks = await watched(
    async ({ onEvent }) => [
      ...(await engineChecks(flags.device, progressTo(onEvent))),
      await check("sandbox", examineSandbox),
      await check("redis", () => examineRedis(flags.redisUrl)),
      ...(await serverChecks(flags.serversFile)),
    ],
    undefined,
    { atOnce: true },
  );
  const faults = checks.filter(({ status }) => status === "failed").length;
  if (flags.json) printJson({ ok: faults === 0, checks });
  else print(checks.flatMap(linesOf));
  if (faults > 0) throw new CohortError(`${counted(faults, "check")} failed.`);
}

function linesOf({ name, status, detail }: Check): string[] {
  const label = `${status.padEnd(9)}${name.padEnd(9)}`;
  return detail
    .split("\n")
    .map((line, i) => (i === 0 ? label : " ".repeat(label.length)) + line);
}
