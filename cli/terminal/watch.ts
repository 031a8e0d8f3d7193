/** Runs a command's work with a display, and turns Ctrl-C into an abort. */

import { constants } from "node:os";
import type { Watch } from "../local/inputs.ts";
import { Display } from "./display.ts";

/** npm passes on a Ctrl-C that the terminal has already sent here. */
const ECHO_MS = 500;

/**
 * After SIGINT or SIGTERM, says `lastWords` and exits as a shell expects, with 128
 * plus the signal's number: once the work has ended, or at a second signal.
 */
export async function watched<Result>(
  work: (watch: Watch) => Promise<Result>,
  lastWords: () => string = () => "Stopped.",
): Promise<Result> {
  const display = new Display();
  const stop = new AbortController();
  let first: { signal: NodeJS.Signals; at: number } | undefined;

  function exit(signal: NodeJS.Signals): never {
    display.close();
    display.say(lastWords());
    process.exit(128 + constants.signals[signal]);
  }
  function onSignal(signal: NodeJS.Signals): void {
    if (first && performance.now() - first.at > ECHO_MS) exit(signal);
    if (first) return;
    first = { signal, at: performance.now() };
    display.close();
    display.say("Stopping. Press Ctrl-C again to exit at once.");
    stop.abort();
  }
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);

  try {
    return await work({ signal: stop.signal, onEvent: display.show });
  } catch (error) {
    if (first) exit(first.signal);
    throw error;
  } finally {
    display.close();
  }
}
