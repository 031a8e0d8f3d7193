/** Requests that follow redirects safely and outlast a poor connection. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatcher } from "undici";
import { messageOf, OutageError } from "../errors.ts";
import { proxyAwareAgent } from "../proxy.ts";

/** The server could not be reached, or may answer better another time. */
export class NetworkError extends OutageError {
  override name = "NetworkError";
  /** How long the server asked us to wait. */
  waitMs = 0;
}

export interface Patience {
  /** Failures in a row, with nothing gained, before giving up. */
  attempts: number;
  /** The pause after the first failure. It doubles each time. */
  pauseMs: number;
  /** Silence for this long counts as a failure. */
  stallMs: number;
}

export const PATIENCE: Patience = {
  attempts: 4,
  pauseMs: 500,
  stallMs: 60_000,
};

interface Request {
  url: string;
  method: "GET" | "HEAD";
  /** Sent to the URL's own origin, and never where that redirects. */
  token?: string;
  headers?: Record<string, string>;
  stallMs: number;
  /** Ends the chain early, at a redirect that carries this header. */
  stopAt?: string;
}

export interface Reply {
  status: number;
  header(name: string): string | undefined;
  /** The caller reads it or dumps it. */
  body: Dispatcher.ResponseData["body"];
}

const MAX_REDIRECTS = 10;
/** The Hub counts requests in windows of this length. */
const MAX_WAIT_SECONDS = 300;

let agent: Promise<Dispatcher> | undefined;

export async function send(request: Request): Promise<Reply> {
  const home = new URL(request.url);
  const hops: Dispatcher.ResponseData["headers"][] = [];
  for (let url = home; hops.length <= MAX_REDIRECTS; ) {
    const token = url.origin === home.origin ? request.token : undefined;
    const response = await sendOnce(url, { ...request, token });
    const { statusCode: status, headers, body } = response;
    hops.unshift(headers);
    if (status === 408 || status === 429 || status >= 500) {
      await body.dump();
      const error = new NetworkError(`${url.host} answered HTTP ${status}`);
      throw Object.assign(error, { waitMs: waitAsked(response) });
    }
    const redirected = status >= 300 && status < 400 && headers.location;
    if (!redirected || (request.stopAt && request.stopAt in headers)) {
      // A server's own x- headers may come with any hop, and the first one counts.
      const header = (name: string): string | undefined =>
        (name.startsWith("x-")
          ? hops.findLast((hop) => name in hop)
          : headers)?.[name]?.toString();
      return { status, header, body };
    }
    await body.dump();
    url = new URL(String(headers.location), url);
  }
  throw new OutageError(`${home.host} redirects without end.`);
}

/** Tries again after a `NetworkError`. A rise in `gained` renews the patience. */
export async function retrying<T>(
  patience: Patience,
  attempt: () => Promise<T>,
  gained: () => number = () => 0,
): Promise<T> {
  let best = gained();
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof NetworkError)) throw error;
      if (gained() > best) [best, failures] = [gained(), 0];
      if (failures >= patience.attempts) throw error;
      const pauseMs = patience.pauseMs * 2 ** (failures - 1);
      await sleep(Math.max(pauseMs, error.waitMs));
    }
  }
}

/** By `Retry-After`, or by the `t` of the `RateLimit` header that the Hub sends. */
function waitAsked({ statusCode, headers }: Dispatcher.ResponseData): number {
  const reset = statusCode === 429 && /\bt=(\d+)/.exec(`${headers.ratelimit}`);
  const seconds = Number(reset ? reset[1] : headers["retry-after"]) || 0;
  return 1000 * Math.min(seconds, MAX_WAIT_SECONDS);
}

async function sendOnce(
  url: URL,
  { method, token, headers, stallMs }: Request,
): Promise<Dispatcher.ResponseData> {
  agent ??= proxyAwareAgent();
  const { request } = await import("undici");
  try {
    return await request(url, {
      dispatcher: await agent,
      method,
      headers: {
        "user-agent": "cohort-rl",
        // Sizes and ranges must count the file's own bytes.
        "accept-encoding": "identity",
        ...(token ? { authorization: `Bearer ${token}` } : {}),
        ...headers,
      },
      headersTimeout: stallMs,
      bodyTimeout: stallMs,
    });
  } catch (error) {
    const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
    throw new NetworkError(`${url.host} cannot be reached: ${reason}`);
  }
}
