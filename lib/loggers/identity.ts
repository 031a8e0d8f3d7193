/** `loggers.json`: what makes every sitting of a run the same run to a logger. */

import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readJsonFile } from "../model/json-file.ts";
import type { Fence } from "../runs/fence.ts";
import { LogReader } from "../runs/log-reader.ts";

const FILE = "loggers.json";

const identitySchema = z.object({
  format: z.literal(1),
  id: z.string().regex(/^[\w-]+$/),
  startedAt: z.iso.datetime(),
});

interface Identity {
  id: string;
  /** In seconds since 1970. */
  started: number;
}

/** A run that has none is given one, as if it had been working until now. */
export function identityOf(fence: Fence): Identity {
  const file = join(fence.folder, FILE);
  if (!existsSync(file)) {
    const id = randomBytes(8).toString("hex");
    const seconds = secondsOf(fence.folder);
    const startedAt = new Date(Date.now() - 1000 * seconds).toISOString();
    fence.guard(() => fence.putJson(FILE, { format: 1, id, startedAt }));
  }
  const { id, startedAt } = readJsonFile(file, identitySchema);
  return { id, started: Date.parse(startedAt) / 1000 };
}

function secondsOf(run: string): number {
  let seconds = 0;
  for (const log of ["sft", "metrics", "evals"] as const) {
    for (const line of new LogReader(run, log)) seconds += line.seconds;
  }
  return seconds;
}
