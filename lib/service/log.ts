/** A service's log: one JSON object a line, on standard output. */

import { destination, type Logger, pino, stdTimeFunctions } from "pino";

const REPEAT_MS = 60_000;

export function createLog(level: string): Logger {
  // Synchronous, so that a process that is killed has said all that it did.
  const output = destination({ sync: true });
  // A log that cannot be written, as on a full disk, must not end the service.
  output.on("error", () => {});
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino(
    { level, formatters, timestamp: stdTimeFunctions.isoTime },
    output,
  );
}

/** For a fault that a loop meets on every turn: warns of each once a minute. */
export function logOnce(
  log: Logger,
): (fields: object, message: string) => void {
  const told = new Map<string, number>();
  return (fields, message) => {
    const now = performance.now();
    for (const [key, at] of told) if (now - at > REPEAT_MS) told.delete(key);
    // A draft's random name would make every repeat look new.
    const key = JSON.stringify(fields) + message.replace(/[0-9a-f-]{36}/g, "");
    if (told.has(key)) return;
    told.set(key, now);
    log.warn(fields, message);
  };
}
