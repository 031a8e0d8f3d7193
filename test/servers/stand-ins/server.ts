/** A stand-in's socket, and the handle by which a test watches and harms it. */

import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { type Bench, type Sample, until } from "./scheduler.ts";

export interface CommonFlags {
  /** A folder. */
  model: string;
  /** By default, the folder. */
  servedModelName?: string;
  tokenizer?: string;
  apiKey?: string;
  maxModelLen?: number;
  enableLora?: boolean;
  maxLoraRank?: number;
  /** It has that release's features: vLLM labels its weights only after 0.26.0. */
  version?: string;
  /** What the server sees at a path that a request names. */
  mount?: (path: string) => string;
}

/**
 * What becomes of a completion after its first token: an `abort` with HTTP 200, an
 * `error` event, a `reset` connection, or a stream that ends cleanly but `short`.
 * A number is a status that comes at once.
 */
export type Fault = "abort" | "error" | "reset" | "short" | number;

export interface Call {
  /** Such as "POST /v1/completions". */
  route: string;
  query: URLSearchParams;
  body: ReturnType<typeof JSON.parse>;
  key: string | undefined;
  response: ServerResponse;
  /** The client has hung up. */
  gone: AbortSignal;
  fault?: Fault;
}

export class Refusal extends Error {
  status: number;
  type?: string;
  param: string | null;
  constructor(status: number, message: string, type?: string, param = null) {
    super(message);
    [this.status, this.type, this.param] = [status, type, param];
  }
}

/** A server's state from start to death. */
export interface Life {
  /** Each gives a JSON body or plain text, unless it has answered itself. */
  routes: Record<string, (call: Call) => unknown>;
  guards(path: string): boolean;
  errorBody(refusal: Refusal): unknown;
  adapters(): string[];
}

export function isBefore(version: string, release: string): boolean {
  return version.localeCompare(release, "en", { numeric: true }) < 0;
}

export function send(response: ServerResponse, status: number, body: unknown) {
  const plain = typeof body === "string";
  const type = plain ? "text/plain; charset=utf-8" : "application/json";
  response.writeHead(status, { "content-type": type });
  response.end(plain ? body : JSON.stringify(body));
}

export class StandIn<Flags extends CommonFlags> implements Bench {
  /** Every reply that was begun, in any life. */
  readonly samples: Sample[] = [];
  readonly requests: Pick<Call, "route" | "query" | "body">[] = [];
  /** Each completion takes the first of these. */
  readonly faults: Fault[] = [];
  holdAt = Infinity;
  /** Awaited before each request is served. One that never settles is a hang. */
  before?: (call: Call) => unknown;
  /** The most completions that were open at once. */
  mostAtOnce = 0;
  #open = 0;
  #port = 0;
  #server: Server | undefined;
  #life: Life;
  #flags: Flags;
  #begin: (flags: Flags, bench: Bench) => Life;

  constructor(flags: Flags, begin: (flags: Flags, bench: Bench) => Life) {
    [this.#flags, this.#begin] = [flags, begin];
  }

  get origin(): string {
    return `http://127.0.0.1:${this.#port}`;
  }

  get url(): string {
    return `${this.origin}/v1`;
  }

  /** The names of the loaded adapters. */
  get adapters(): string[] {
    return this.#life.adapters();
  }

  /** Stops replies at this many tokens, and settles when one has got there. */
  hold(tokens = 1): Promise<void> {
    this.holdAt = tokens;
    return until(() =>
      this.samples.some(({ finish, ids }) => !finish && ids.length >= tokens),
    );
  }

  release(): void {
    this.holdAt = Infinity;
  }

  /** Resets every connection, and refuses new ones. */
  async kill(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    if (!server) return;
    server.close().closeAllConnections();
    await once(server, "close");
    // Clients in this process need two turns of the loop to see their sockets close.
    await setImmediate();
    await setImmediate();
  }

  /** On the same port, with the base model and nothing else. */
  async restart(changes: Partial<Flags> = {}): Promise<this> {
    await this.kill();
    this.#flags = { ...this.#flags, ...changes };
    this.#life = this.#begin(this.#flags, this);
    this.#server = createServer(async (request, response) => {
      const { pathname, searchParams } = new URL(request.url, this.origin);
      const hangUp = new AbortController();
      response.on("close", () => hangUp.abort());
      const raw = await text(request).catch(() => "");
      const call: Call = {
        route: `${request.method} ${pathname}`,
        query: searchParams,
        body: undefined,
        key: request.headers.authorization?.replace(/^Bearer /, ""),
        response,
        gone: hangUp.signal,
      };
      await this.#answer(call, raw, request.headers["content-type"] ?? "");
    });
    await once(this.#server.listen(this.#port, "127.0.0.1"), "listening");
    this.#port = (this.#server.address() as AddressInfo).port;
    return this;
  }

  async #answer(call: Call, raw: string, type: string): Promise<void> {
    const { route, query, response } = call;
    const [life, { apiKey }] = [this.#life, this.#flags];
    if (apiKey && call.key !== apiKey && life.guards(route.split(" ")[1])) {
      return send(response, 401, { error: "Unauthorized" });
    }
    const completes = route === "POST /v1/completions";
    if (completes) this.mostAtOnce = Math.max(this.mostAtOnce, ++this.#open);
    try {
      if (raw && !type.startsWith("application/json")) {
        throw new Refusal(400, "Only 'application/json' is allowed");
      }
      call.body = raw ? JSON.parse(raw) : {};
      this.requests.push({ route, query, body: call.body });
      await this.before?.(call);
      const handle = life.routes[route];
      if (!handle) return send(response, 404, { detail: "Not Found" });
      if (completes) call.fault = this.faults.shift();
      if (typeof call.fault === "number") {
        throw new Refusal(call.fault, "The test asked for this status.");
      }
      const body = await handle(call);
      if (body !== undefined) send(response, 200, body);
    } catch (error) {
      const status = error instanceof SyntaxError ? 400 : 500;
      const refusal =
        error instanceof Refusal ? error : new Refusal(status, error.message);
      if (response.headersSent) response.destroy();
      else send(response, refusal.status, life.errorBody(refusal));
    } finally {
      if (completes) this.#open--;
    }
  }
}
