import { isSystemError, messageOf, OutageError } from "../errors.ts";

/** What the system refuses may pass, as a full disk does. Any other error is kept. */
export function asOutage(error: unknown): unknown {
  if (!isSystemError(error)) return error;
  return new OutageError(
    `The run store cannot be written to (${messageOf(error)}).`,
  );
}
