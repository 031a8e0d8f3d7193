/** Runs a command's work with a display, and turns Ctrl-C into an abort. */

import type { Watch } from "../../lib/telemetry/events.ts";
import { exitCodeOf, onStopSignal } from "../signals.ts";
import { Display } from "./display.ts";

/**
 * After SIGINT or SIGTERM, says `lastWords` and exits as a shell expects, with 128
 * plus the signal's number: once the work has ended, or at a second signal. Work
 * that has nothing to save is left `atOnce`.
 */
export async function watched<Result>(
  work: (watch: Watch, display: Display) => Promise<Result>,
  lastWords: () => string = () => "Stopped.",
  { atOnce = false } = {},
): Promise<Result> {
  const display = new Display();
  const stop = new AbortController();
  let stoppedBy: NodeJS.Signals | undefined;

  function exit(signal: NodeJS.Signals): never {
    display.close();
    display.say(lastWords());
    process.exit(exitCodeOf(signal));
  }
  function first(signal: NodeJS.Signals): void {
    if (atOnce) exit(signal);
    stoppedBy = signal;
    display.close();
    display.say("Stopping. Press Ctrl-C again to exit at once.");
    stop.abort();
  }
  onStopSignal({ first, second: exit });
  // Node's own listener would write where the live line is redrawn.
  process.removeAllListeners("warning");
  process.on("warning", ({ message }) => display.say(`Warning: ${message}`));

  try {
    return await work({ signal: stop.signal, onEvent: display.show }, display);
  } catch (error) {
    if (stoppedBy) exit(stoppedBy);
    throw error;
  } finally {
    display.close();
  }
}
