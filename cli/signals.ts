/** SIGINT and SIGTERM: the first asks a command to stop, and the second insists. */

import { constants } from "node:os";

/** npm passes on a Ctrl-C that the terminal has already sent here. */
const ECHO_MS = 500;

export function onStopSignal({
  first,
  second,
}: Record<"first" | "second", (signal: NodeJS.Signals) => void>): void {
  let firstAt: number | undefined;
  function listener(signal: NodeJS.Signals): void {
    if (firstAt === undefined) {
      firstAt = performance.now();
      first(signal);
    } else if (performance.now() - firstAt > ECHO_MS) {
      second(signal);
    }
  }
  process.on("SIGINT", listener).on("SIGTERM", listener);
}

/** What a shell expects of a command that the signal ended. */
export function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
