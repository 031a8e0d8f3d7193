/** Serves the web page, and the API behind it, for this machine's own run folders. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { CohortError, isSystemError, messageOf } from "../../lib/errors.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import type { WeightSource } from "../../lib/transport/transport.ts";
import { buildApi } from "../../services/api/app.ts";
import { LocalRuns } from "./runs.ts";

interface Serving {
  /** The default is any that is free. */
  port?: number;
  /** The flag that sets the port, for a message. */
  portFlag: string;
  /** The job that this process trains, with its newest weights for a chat. */
  own?: { id: string; weights: WeightSource };
}

export function runsIn(parent: string): { runs: LocalRuns; scratch: string } {
  const scratch = mkdtempSync(join(tmpdir(), "cohort-ui-"));
  process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  return { runs: new LocalRuns(parent, scratch), scratch };
}

/** Gives the page's URL. It is served until the process exits. */
export async function serveRuns(
  { runs, scratch }: ReturnType<typeof runsIn>,
  { port = 0, portFlag, own }: Serving,
): Promise<string> {
  const app = await buildApi({
    store: runs,
    registry: {
      dataFolder: scratch,
      pluginsFolder: null,
      filesFolder: null,
      models: null,
    },
    coordination: memoryCoordination(),
    tokens: null,
    local: { job: own?.id ?? null },
    chat: { models: 1, weights: own?.weights },
    log: pino({ level: "error" }, process.stderr),
  });
  try {
    return `${await app.listen({ host: "127.0.0.1", port })}/`;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CohortError(
      `Cannot serve the page on port ${port} (${messageOf(error)}). Change ${portFlag}.`,
    );
  }
}

/** Nothing is left to save, so this comes before any listener that would try to. */
export function untilStopped(): Promise<never> {
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.prependListener(signal, () => process.exit(0));
  }
  return new Promise(() => {});
}
