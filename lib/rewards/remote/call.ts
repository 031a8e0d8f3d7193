/** What calls to an endpoint and to a judge share: a deadline, and plain errors. */

import { printable } from "../../data/values.ts";
import { CohortError, messageOf } from "../../errors.ts";
import { type Server, withoutSecrets } from "../../servers/registry.ts";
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

/** Secrets go before the cut, which could leave half of one. */
export function quoted(text: string, server: Server): string {
  const line = withoutSecrets(text, server).replace(/\s+/g, " ").trim();
  return printable(line.length > 400 ? `${line.slice(0, 400)}…` : line);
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
