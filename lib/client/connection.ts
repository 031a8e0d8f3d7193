/**
 * Single requests to one API. Every fault of the network or the server becomes an
 * `ApiError`. The token goes to this one address: no redirect is followed.
 */

import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { problemSchema } from "../api/problems.ts";
import { isMapping } from "../data/values.ts";
import { InputError, messageOf } from "../errors.ts";
import { apiAddress, checkToken, dispatcherFor } from "./address.ts";
import { ApiError } from "./api-error.ts";

export interface Request {
  method?: "GET" | "POST" | "DELETE";
  /** What follows `/v1`, a segment at a time and not yet encoded. */
  path: string[];
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string | undefined>;
  /** Called anew for each try. */
  body?: () => string | Readable;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  header(name: string): string | undefined;
  /** To be read or discarded. */
  chunks: AsyncIterable<Buffer>;
  discard(): void;
}

const MAX_JSON_BYTES = 2 ** 28;
const MAX_PROBLEM_BYTES = 2 ** 22;

export class Connection {
  readonly url: string;
  readonly #token: string | undefined;
  readonly #timeoutMs: number;

  constructor(url: string, token: string | undefined, timeoutSeconds: number) {
    this.url = apiAddress(url);
    this.#token = token ? checkToken(token) : undefined;
    this.#timeoutMs = Math.ceil(timeoutSeconds * 1000);
  }

  /** Returns only a reply whose status is 2xx. */
  async send(request: Request): Promise<Reply> {
    const { method = "GET", query = {}, signal } = request;
    const url = new URL(
      `${this.url}/v1/${request.path.map(segment).join("/")}`,
    );
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const dispatcher = await dispatcherFor(url);
    const response = await dispatcher
      .request({
        origin: url.origin,
        path: url.pathname + url.search,
        method,
        headers: {
          "user-agent": "cohort-rl",
          // Sizes and ranges must count a file's own bytes.
          "accept-encoding": "identity",
          authorization: this.#token && `Bearer ${this.#token}`,
          ...request.headers,
        },
        body: request.body?.(),
        signal,
        headersTimeout: this.#timeoutMs,
        bodyTimeout: this.#timeoutMs,
      })
      .catch((error) => {
        signal?.throwIfAborted();
        throw this.broken(error);
      });
    const reply = this.#replyOf(response);
    if (reply.status >= 300) throw await this.#refusal(reply);
    return reply;
  }

  /** `key` is one that the API's reply has, and another server's is unlikely to. */
  async json<Body>(request: Request, key: keyof Body): Promise<Body> {
    const reply = await this.send(request);
    const body = await readJson(reply, MAX_JSON_BYTES);
    if (isMapping(body) && key in body) return body as Body;
    throw this.unexpected(reply, "but not as the API does. Check the URL");
  }

  broken(cause: unknown): ApiError {
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    const message = `The API at ${this.url} cannot be reached (${reason}).`;
    const facts = { status: null, code: "unreachable" };
    return new ApiError(this.#hidden(message), facts);
  }

  unexpected(reply: Reply, fault: string): ApiError {
    reply.discard();
    const { status } = reply;
    const message = `${this.url} answered HTTP ${status}, ${fault}.`;
    return new ApiError(this.#hidden(message), {
      status,
      code: "unexpected-reply",
      retryAfterSeconds: retryAfter(reply),
    });
  }

  #replyOf({ statusCode, headers, body }: Dispatcher.ResponseData): Reply {
    // The body can fail before it is read; reading it then throws.
    body.on("error", () => {});
    return {
      status: statusCode,
      header: (name) => headers[name]?.toString(),
      chunks: this.#chunksOf(body),
      discard: () => void body.destroy(),
    };
  }

  async *#chunksOf(body: Readable): AsyncGenerator<Buffer> {
    try {
      yield* body;
    } catch (error) {
      throw this.broken(error);
    }
  }

  async #refusal(reply: Reply): Promise<ApiError> {
    if (reply.status < 400) {
      return this.unexpected(
        reply,
        `a redirect to ${reply.header("location")}, which is not followed. Give the API's own URL`,
      );
    }
    const body = await readJson(reply, MAX_PROBLEM_BYTES);
    const problem = problemSchema.safeParse(body).data;
    if (!problem) return this.unexpected(reply, "but not as the API does");
    const fields = problem.errors.map(({ path, message }) => ({
      path: this.#hidden(path),
      message: this.#hidden(message),
    }));
    return new ApiError(this.#hidden(problem.detail), {
      status: reply.status,
      code: this.#hidden(problem.code),
      fields,
      retryAfterSeconds: retryAfter(reply),
    });
  }

  /** A gateway may quote the request that it refuses. */
  #hidden(text: string): string {
    const token = this.#token ?? "";
    // A few letters are no secret, and occur in ordinary words.
    return token.length < 8 ? text : text.replaceAll(token, "[token]");
  }
}

/** A URL drops or climbs by these three, and so would name another route. */
function segment(name: string): string {
  if (!["", ".", ".."].includes(name)) return encodeURIComponent(name);
  throw new InputError(`"${name}" is not an id or a file's name.`);
}

/** Undefined if the body is too long, or is not JSON. */
async function readJson(reply: Reply, limit: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of reply.chunks) {
    bytes += chunk.length;
    if (bytes > limit) return undefined;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}

/** The header is a number of seconds or a date. */
function retryAfter(reply: Reply): number | null {
  const text = reply.header("retry-after") ?? "";
  if (/^\d+$/.test(text)) return Number(text);
  const seconds = (Date.parse(text) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? null : Math.max(0, seconds);
}
