/**
 * Errors whose message is written for the user: what was wrong, where, and what
 * to do. Any other error is a bug, and is shown with its stack.
 */

/** The work could not be done. The command exits with 1. */
export class CohortError extends Error {
  override name = "CohortError";
}

/** A job, file, flag or model that the user must change. Exits with 2. */
export class InputError extends CohortError {
  override name = "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
