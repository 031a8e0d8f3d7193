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

/** Something that the work needs is away or full. Trying later may succeed. */
export class OutageError extends CohortError {
  override name = "OutageError";
}

/** The engine's process has died, which the work in hand may have caused. */
export class CrashError extends CohortError {
  override name = "CrashError";
}

/** Another learner has taken the job over, so this one may write nothing more. */
export class FencedError extends CohortError {
  override name = "FencedError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The operating system refused a call, as opposed to a fault in our code. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && "syscall" in error;
}
