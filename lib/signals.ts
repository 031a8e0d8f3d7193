import { setMaxListeners } from "node:events";

export type Signals = (AbortSignal | undefined)[];

/**
 * Runs `work` with a signal that aborts when any of these does. Node 20's
 * `AbortSignal.any` would leave a trace of each call on a signal that lasts.
 */
export async function withAnyOf<T>(
  signals: Signals,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const given = signals.filter((signal) => signal !== undefined);
  const any = new AbortController();
  const abort = (): void =>
    any.abort(given.find(({ aborted }) => aborted)?.reason);
  for (const signal of given) signal.throwIfAborted();
  for (const signal of given) {
    setMaxListeners(0, signal);
    signal.addEventListener("abort", abort);
  }
  try {
    return await work(any.signal);
  } finally {
    for (const signal of given) signal.removeEventListener("abort", abort);
  }
}
