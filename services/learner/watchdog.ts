/** Notices an engine that has hung, whose learner would otherwise keep its job for ever. */

import { abortable } from "../../lib/abortable.ts";
import type { Engine } from "../../lib/engine/engine.ts";
import { CrashError } from "../../lib/errors.ts";

interface WatchdogLimits {
  /** An engine answers between micro-batches, so this is longer than any takes. */
  silenceMs: number;
  /** The same, once the learner has been asked to stop. */
  stoppingMs: number;
}

const LIMITS: WatchdogLimits = { silenceMs: 30 * 60_000, stoppingMs: 60_000 };
const CHECKS = 60;

/** Runs `work`, unless the engine falls silent first. It is then a `CrashError`. */
export async function whileAnswering<Result>(
  engine: Pick<Engine, "usage">,
  stopping: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
  { silenceMs, stoppingMs } = LIMITS,
): Promise<Result> {
  const hung = new AbortController();
  const checkMs = stoppingMs / CHECKS;
  // Counted in checks, so a time when this process stood still is not held against it.
  let silentMs = 0;
  const answered = (): void => {
    silentMs = 0;
  };
  const timer = setInterval(() => {
    if (silentMs === 0) engine.usage().then(answered, answered);
    silentMs += checkMs;
    if (silentMs <= (stopping.aborted ? stoppingMs : silenceMs)) return;
    const seconds = Math.round(silentMs / 1000);
    hung.abort(new CrashError(`The engine has not answered for ${seconds} s.`));
  }, checkMs);
  try {
    const signal = AbortSignal.any([stopping, hung.signal]);
    return await abortable(work(signal), hung.signal);
  } finally {
    clearInterval(timer);
  }
}
