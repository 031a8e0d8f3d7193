/** Keeps one child service running, and drains it when asked. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Logger } from "pino";
import { CohortError } from "../../lib/errors.ts";
import { pause } from "../../lib/service/pause.ts";

export interface Child {
  /** For messages, such as "learner on GPU 0". */
  name: string;
  /** Node's. */
  arguments: string[];
  env: NodeJS.ProcessEnv;
}

interface Patience {
  /** Before the first restart. It doubles while the child keeps failing. */
  restartMs: number;
  /** From SIGTERM to SIGKILL. */
  drainMs: number;
}

/** A child that has run for this long is sound, whatever ended it. */
const SOUND_MS = 60_000;
const MOST_FAILURES = 5;
const BAD_SETTINGS = 2;

/** Resolves once the signal has aborted and the child has ended. */
export async function supervise(
  child: Child,
  { restartMs, drainMs }: Patience,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  for (let failures = 1; !signal.aborted; failures++) {
    const started = performance.now();
    const ending = await runOnce(child, drainMs, log, signal);
    if (signal.aborted) return;
    if (performance.now() - started > SOUND_MS) failures = 1;
    if (ending === BAD_SETTINGS || failures === MOST_FAILURES) {
      const how = typeof ending === "number" ? `exit code ${ending}` : ending;
      throw new CohortError(
        `The ${child.name} cannot run: it ended with ${how}. Its own output is above.`,
      );
    }
    log.warn({ child: child.name, ending }, "Restarting a process");
    await pause(restartMs * 2 ** (failures - 1), signal);
  }
}

/** Gives the exit code, or the signal's name. */
async function runOnce(
  { name, arguments: args, env }: Child,
  drainMs: number,
  log: Logger,
  signal: AbortSignal,
): Promise<number | string> {
  const child = spawn(process.execPath, args, {
    env,
    // The channel closes when this process dies, however it dies.
    stdio: ["ignore", "inherit", "inherit", "ipc"],
    // Its own process group, so that Ctrl-C reaches only the parent.
    detached: true,
  });
  log.info({ child: name, childPid: child.pid }, "Started a process");
  let timer: NodeJS.Timeout | undefined;
  function drain(): void {
    child.kill("SIGTERM");
    timer = setTimeout(() => child.kill("SIGKILL"), drainMs);
  }
  signal.addEventListener("abort", drain);
  try {
    const [code, killedBy] = await once(child, "exit");
    return code ?? killedBy;
  } finally {
    signal.removeEventListener("abort", drain);
    clearTimeout(timer);
  }
}

/** A child's side: it drains if its supervisor is gone. */
export function endWithSupervisor(): void {
  const stop = (): boolean => process.kill(process.pid, "SIGTERM");
  if (process.connected) process.once("disconnect", stop);
  // It went while this process was starting.
  else if (process.connected === false) stop();
}
