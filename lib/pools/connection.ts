/** One inference server, through the openai client, with one kind of error. */

import type OpenAI from "openai";
import type { z } from "zod";
import { CohortError, messageOf } from "../errors.ts";
import { type Server, withoutSecrets } from "../servers/registry.ts";
import { rootOf } from "./entry.ts";
import { patientClient } from "./http.ts";

type Trouble =
  /** It cannot be reached, or takes no work now. No request is to blame. */
  | "away"
  /** It does not have the weights that were asked for. */
  | "missing"
  /** It failed this request, or cut its reply short. Another try may do. */
  | "fault"
  /** It would answer this request in the same way again. */
  | "refusal";

export class ServerError extends CohortError {
  override name = "ServerError";
  readonly trouble: Trouble;
  readonly status: number | undefined;

  constructor(trouble: Trouble, message: string, status?: number) {
    super(message);
    this.trouble = trouble;
    this.status = status;
  }
}

/** The server has refused the key, which no request or flag is to blame for. */
export function isDenial({ status }: ServerError): boolean {
  return status === 401 || status === 403;
}

export function isTrouble(
  error: unknown,
  ...troubles: Trouble[]
): error is ServerError {
  return error instanceof ServerError && troubles.includes(error.trouble);
}

/** For a route that only looks something up. */
const ANSWER_MS = 30_000;
const PULSE_MS = 10_000;
const LONGEST_MESSAGE = 400;
/** A server closes an idle connection, which a busy client may notice too late. */
const CLOSED = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/;
const AWAY = [408, 429, 502, 503, 504];

export class Connection {
  /** For messages, which never hold the URL or the key. */
  readonly label: string;
  readonly #server: Server;
  readonly #signal: AbortSignal | undefined;
  #client: Promise<OpenAI> | undefined;

  /** The signal ends each `get` and `post`. */
  constructor(server: Server, signal?: AbortSignal) {
    this.label = server.label;
    this.#server = { ...server, url: rootOf(server.url) };
    this.#signal = signal;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const ask = (): Promise<unknown> => this.#call("get", path);
    const answer = await ask().catch((error) => {
      if (isTrouble(error, "away") && CLOSED.test(error.message)) return ask();
      throw error;
    });
    return this.read(path, schema, answer);
  }

  /** With `slow`, it waits for as long as the server shows signs of life. */
  post(path: string, body?: object, { slow = false } = {}): Promise<unknown> {
    return this.#call("post", path, body, slow);
  }

  /** Each event of a streamed answer. Leaving it early cancels the request. */
  async *stream(
    path: string,
    body: object,
    signal: AbortSignal,
  ): AsyncIterable<unknown> {
    const client = await this.#open();
    try {
      yield* await client.post<AsyncIterable<unknown>>(path, {
        body: { ...body, stream: true },
        stream: true,
        signal,
      });
    } catch (error) {
      signal.throwIfAborted();
      throw this.#explain(error);
    }
    // The client ends an aborted stream as if it were whole.
    signal.throwIfAborted();
  }

  read<T>(path: string, schema: z.ZodType<T>, answer: unknown): T {
    const { success, data } = schema.safeParse(answer);
    if (success) return data;
    throw new ServerError("refusal", `its answer to ${path} has another form`);
  }

  /** Never rejects. */
  healthy(): Promise<boolean> {
    return this.#call("get", "/health").then(
      () => true,
      () => false,
    );
  }

  /** Any answer will do: SGLang is unhealthy while it reloads. */
  #alive(): Promise<boolean> {
    return this.#call("get", "/health").then(
      () => true,
      (error) => error instanceof ServerError && error.status !== undefined,
    );
  }

  async #call(
    method: "get" | "post",
    path: string,
    body?: object,
    slow = false,
  ): Promise<unknown> {
    const client = await this.#open();
    // The client leaves its listener on a signal, so it gets one of its own.
    const own = new AbortController();
    const abort = (): void => own.abort();
    this.#signal?.throwIfAborted();
    this.#signal?.addEventListener("abort", abort);
    const timer = slow
      ? setInterval(
          () => this.#alive().then((alive) => alive || abort()),
          PULSE_MS,
        )
      : setTimeout(abort, ANSWER_MS);
    try {
      return await client[method](path, { body, signal: own.signal });
    } catch (error) {
      this.#signal?.throwIfAborted();
      if (!own.signal.aborted) throw this.#explain(error);
      throw new ServerError("away", `no answer in ${ANSWER_MS / 1000} s`);
    } finally {
      clearTimeout(timer);
      this.#signal?.removeEventListener("abort", abort);
    }
  }

  #open(): Promise<OpenAI> {
    this.#client ??= patientClient(this.#server);
    return this.#client;
  }

  #explain(error: unknown): ServerError {
    // An error within a stream has no status.
    const { status, error: body } = error as {
      status?: number;
      error?: object;
    };
    let cause = error;
    while (cause instanceof Error && cause.cause) cause = cause.cause;
    const { code } = cause as { code?: unknown };
    const said = !body && typeof code === "string" ? code : messageOf(cause);
    const message = withoutSecrets(said, this.#server)
      .replace(/[^\s'"`]+(?=\/cohort-[0-9a-f]{16}\/)/g, "[folder]")
      .replace(/\s+/g, " ")
      .slice(0, LONGEST_MESSAGE)
      .replace(/\.$/, "");
    return new ServerError(troubleOf(status, !!body), message, status);
  }
}

function troubleOf(status: number | undefined, answered: boolean): Trouble {
  if (status === undefined) return answered ? "fault" : "away";
  if (AWAY.includes(status)) return "away";
  return status >= 500 ? "fault" : "refusal";
}
