/**
 * A client's connection to one server. No call outlasts a server that is dead,
 * frozen or cut off: it rejects with an `UnreachableError`.
 */

import {
  Client,
  connectivityState,
  type MethodDefinition,
  type ServiceError,
} from "@grpc/grpc-js";
import { abortable } from "../abortable.ts";
import { messageOf } from "../errors.ts";
import type { Member, Roster } from "../transport/transport.ts";
import { clientOptions, TIMING, type Timing } from "./limits.ts";
import {
  type ClientIdentity,
  clientIdentity,
  type GrpcSecurity,
} from "./security.ts";
import { errorOf, UnreachableError } from "./status.ts";

export interface ClientOptions extends Partial<Timing> {
  roster: Pick<Roster, "members">;
  security: GrpcSecurity;
}

export type ClientSettings = ClientIdentity &
  Timing &
  Pick<ClientOptions, "roster">;

export function clientSettings(options: ClientOptions): ClientSettings {
  return {
    roster: options.roster,
    silenceMs: options.silenceMs ?? TIMING.silenceMs,
    patienceMs: options.patienceMs ?? TIMING.patienceMs,
    ...clientIdentity(options.security),
  };
}

/** The roster's members, or why they cannot be had now. */
export function membersOf(
  settings: ClientSettings,
): Promise<Member[] | string> {
  const signal = AbortSignal.timeout(settings.silenceMs);
  return abortable(settings.roster.members(), signal).catch(
    (error) => `the roster cannot be read (${messageOf(error)})`,
  );
}

type Method<Request, Response> = Pick<
  MethodDefinition<Request, Response>,
  "path" | "requestSerialize" | "responseDeserialize"
>;

export class Peer {
  /** For messages, such as "The grader at 10.0.0.7:7000". */
  readonly name: string;
  readonly #settings: ClientSettings;
  readonly #client: Client;
  readonly #calls = new Set<{ cancel(): void }>();
  #closed = false;

  constructor(service: string, address: string, settings: ClientSettings) {
    this.name = `The ${service} at ${address}`;
    this.#settings = settings;
    // With a scheme, no host's name can be mistaken for one.
    this.#client = new Client(
      `dns:${address}`,
      settings.credentials,
      clientOptions(settings),
    );
  }

  /** Asking starts a connection if there is none. */
  get connected(): boolean {
    return this.#state() === connectivityState.READY;
  }

  async unary<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    deadlineMs: number,
    signal?: AbortSignal,
  ): Promise<Response> {
    await this.#connect();
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const call = this.#client.makeUnaryRequest(
        method.path,
        method.requestSerialize,
        method.responseDeserialize,
        request,
        this.#settings.metadata.clone(),
        { deadline: Date.now() + deadlineMs },
        (error, response) => {
          this.#calls.delete(call);
          signal?.removeEventListener("abort", cancel);
          if (signal?.aborted) reject(signal.reason);
          else if (error) reject(errorOf(error, this.name));
          else resolve(response as Response);
        },
      );
      const cancel = (): void => call.cancel();
      signal?.addEventListener("abort", cancel);
      this.#calls.add(call);
    });
  }

  /** The signal cancels the call, as does leaving the loop. */
  async *stream<Request, Response>(
    method: Method<Request, Response>,
    request: Request,
    options: { deadlineMs?: number; signal?: AbortSignal } = {},
  ): AsyncGenerator<Response> {
    const { deadlineMs = Infinity, signal } = options;
    await this.#connect();
    signal?.throwIfAborted();
    const call = this.#client.makeServerStreamRequest(
      method.path,
      method.requestSerialize,
      method.responseDeserialize,
      request,
      this.#settings.metadata.clone(),
      { deadline: Date.now() + deadlineMs },
    );
    const cancel = (): void => call.cancel();
    // Cancelling raises an error, at a time when the loop may have been left.
    call.on("error", () => {});
    this.#calls.add(call);
    signal?.addEventListener("abort", cancel);
    try {
      for await (const response of call) yield response;
    } catch (error) {
      throw errorOf(error as ServiceError, this.name);
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#calls.delete(call);
      cancel();
    }
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    for (const call of this.#calls) call.cancel();
    this.#client.close();
  }

  #state(): connectivityState {
    if (this.#closed) return connectivityState.SHUTDOWN;
    return this.#client.getChannel().getConnectivityState(true);
  }

  /**
   * The kernel accepts connections for a frozen process, and gRPC would wait for
   * its handshake for ever. A connection that failed is left to the call, which
   * says why.
   */
  async #connect(): Promise<void> {
    const { IDLE, CONNECTING, SHUTDOWN } = connectivityState;
    const { silenceMs } = this.#settings;
    const deadline = Date.now() + silenceMs;
    let state = this.#state();
    for (; state === IDLE || state === CONNECTING; state = this.#state()) {
      const late = await new Promise((resolve) =>
        this.#client
          .getChannel()
          .watchConnectivityState(state, deadline, resolve),
      );
      if (late) {
        throw new UnreachableError(
          `${this.name} did not answer within ${silenceMs / 1000} s.`,
        );
      }
    }
    if (state === SHUTDOWN) {
      throw new UnreachableError(`${this.name} is no longer connected.`);
    }
  }
}
