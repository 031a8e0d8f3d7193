/** How a call to the API fails. */

import type { Fault } from "../api/problems.ts";
import { CohortError } from "../errors.ts";

/** These are also what a gateway answers while the API behind it restarts. */
const PASSING = [408, 429, 502, 503, 504];

export class ApiError extends CohortError {
  override name = "ApiError";
  /** The HTTP status, or null if no whole reply came. */
  readonly status: number | null;
  /** A problem's code, or else `unreachable` or `unexpected-reply`. */
  readonly code: string;
  /** The options or parameters at fault, if any are. */
  readonly fields: Fault[];
  /** What the server's `Retry-After` asked for. */
  readonly retryAfterSeconds: number | null;

  constructor(
    message: string,
    facts: Pick<ApiError, "status" | "code"> &
      Partial<Pick<ApiError, "fields" | "retryAfterSeconds">>,
  ) {
    super(message);
    this.status = facts.status;
    this.code = facts.code;
    this.fields = facts.fields ?? [];
    this.retryAfterSeconds = facts.retryAfterSeconds ?? null;
  }
}

/** Whether the same request may do better later. */
export function isPassing(error: unknown): error is ApiError {
  return (
    error instanceof ApiError &&
    (error.status === null || PASSING.includes(error.status))
  );
}

export function hasCode(error: unknown, code: string): error is ApiError {
  return error instanceof ApiError && error.code === code;
}
