/** What calls to an endpoint and to a judge share: a deadline, and plain errors. */

import { CohortError, messageOf } from "../../errors.ts";
import { quoted, type Server } from "../../servers/registry.ts";
import { type Signals, withAnyOf } from "../../signals.ts";

/** The server answered, but not with success. */
export class StatusError extends Error {
  readonly status: number;

  constructor(status: number, body: string) {
    super(body);
    this.status = status;
  }
}

/** Rejects with a message that holds no secret. `call` must heed its signal. */
export async function callServer<T>(
  server: Server,
  seconds: number,
  signals: Signals,
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), 1000 * seconds);
  try {
    return await withAnyOf([...signals, late.signal], call);
  } catch (error) {
    const fault = late.signal.aborted
      ? `did not answer in ${seconds} s. If it needs longer, raise timeoutSeconds.`
      : faultOf(error);
    throw new CohortError(
      `the server ${server.label} ${quoted(fault, server)}`,
    );
  } finally {
    clearTimeout(timer);
  }
}

function faultOf(error: unknown): string {
  if (error instanceof CohortError) return error.message;
  const { status } = error as { status?: number };
  // Such an answer often quotes a part of the key.
  if (status === 401 || status === 403) {
    return `answered ${status}. Check its key, which keyVariable names.`;
  }
  if (status) {
    const body = messageOf(error).replace(`${status} `, "");
    return `answered ${status}: ${body}`;
  }
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const { code } = cause as { code?: string };
  return `cannot be reached (${code ?? messageOf(cause)}).`;
}
