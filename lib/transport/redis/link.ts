/**
 * One connection to Redis, which keeps itself up and knows why it is down.
 *
 * ioredis neither queues nor resends here. Half of a cut exchange may have run, so
 * each caller's work is tried again as a whole, and must bear that.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { messageOf, OutageError } from "../../errors.ts";
import { Bell } from "../bell.ts";
import { examine, explain } from "./troubles.ts";
import type { RedisAddress } from "./url.ts";

interface LinkListener {
  /** The trouble has changed, or (null) has passed. */
  onChange(trouble: string | null): void;
  onWarning(message: string): void;
}

/** The longest wait of a call that must not wait for an absent Redis. */
const BRIEF_MS = 2000;

function ignore(): void {}

export class Link {
  readonly client: Redis;
  readonly leaseMs: number;
  readonly beatMs: number;
  readonly #address: RedisAddress;
  readonly #listener: LinkListener;
  readonly #retryMs: number;
  readonly #chores = new Set<() => Promise<unknown>>();
  readonly #changes = new Bell();
  readonly #closing = new AbortController();
  readonly #timer: NodeJS.Timeout;
  /** By `performance.now()`. Null while it is down. */
  #upSince: number | null = null;
  /** Null with no `#upSince` means that the first try has not ended. */
  #trouble: string | null = null;
  #failedThisBeat = false;

  constructor(address: RedisAddress, leaseMs: number, listener: LinkListener) {
    this.#address = address;
    this.#listener = listener;
    this.leaseMs = leaseMs;
    this.beatMs = Math.min(leaseMs / 4, 2000);
    this.#retryMs = this.beatMs / 4;
    const patienceMs = Math.min(Math.max(leaseMs / 2, 3000), 10_000);
    const retry = (tries: number): number =>
      Math.min(5 * 2 ** tries, this.#retryMs) * (0.5 + Math.random());
    this.client = new Redis({
      ...address.options,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      autoResubscribe: false,
      // Its own check prints to the console.
      enableReadyCheck: false,
      maintNotifications: "disabled",
      connectTimeout: patienceMs,
      socketTimeout: patienceMs,
      sentinelCommandTimeout: patienceMs,
      disconnectTimeout: 200,
      failoverDetector: true,
      retryStrategy: retry,
      sentinelRetryStrategy: retry,
      sentinelReconnectStrategy: (): number => this.beatMs,
    });
    this.client.on("ready", () => void this.#greet());
    this.client.on("error", (error: NodeJS.ErrnoException) => {
      this.#ignoreLaterErrors();
      // The close that follows a reset says more.
      if (error.code === "ECONNRESET" || error.code === "EPIPE") return;
      this.#down(explain(address, error));
    });
    this.client.on("close", () => {
      const mute = `${address.name} hung up without a word. Check whether its URL should start with redis:// or rediss://.`;
      this.#down(this.up ? this.#cut() : (this.#trouble ?? mute));
    });
    // ioredis gives up for good if a socket cannot even be made.
    this.client.on("end", () => {
      setTimeout(() => {
        if (!this.#closing.signal.aborted)
          this.client.connect().catch(() => {});
      }, this.#retryMs).unref();
    });
    this.#timer = setInterval(() => this.#beat(), this.beatMs).unref();
  }

  get up(): boolean {
    return this.#upSince !== null;
  }

  /** Whether it has been up for a lease, in which all who live have spoken. */
  get settled(): boolean {
    return performance.now() - (this.#upSince ?? Infinity) >= this.leaseMs;
  }

  trouble(): string | null {
    if (this.up || this.#trouble) return this.#trouble;
    return `${this.#address.name} has not answered yet.`;
  }

  /** Runs `chore` at each beat and each connection, until the result is called. */
  repeat(chore: () => Promise<unknown>): () => void {
    this.#chores.add(chore);
    return () => void this.#chores.delete(chore);
  }

  /** Tries once. Rejects with an `OutageError` if Redis is away or refuses. */
  async once<T>(work: () => Promise<T>): Promise<T> {
    await this.#firstTry();
    if (!this.up) throw new OutageError(this.trouble() ?? this.#cut());
    try {
      return await work();
    } catch (error) {
      throw new OutageError(this.#failed(error));
    }
  }

  /** Tries until it succeeds, the signal aborts or the link is closed. */
  async persist<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (;;) {
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      try {
        if (this.up) return await work();
      } catch (error) {
        this.#failed(error);
      }
      await this.#changes.next(signal, this.#retryMs);
    }
  }

  /**
   * Never rejects, and waits only for a Redis that is there. Tries go on in the
   * background for a lease, after which whatever they would undo has expired.
   */
  async briefly(work: () => Promise<unknown>): Promise<void> {
    const deadline = AbortSignal.timeout(Math.ceil(this.leaseMs));
    const tried = this.once(work).catch(() => {
      this.persist(work, deadline).catch(() => {});
    });
    await Promise.race([tried, sleep(BRIEF_MS, null, { ref: false })]);
  }

  close(): void {
    const closed = `The connection to ${this.#address.name} has been closed.`;
    this.#closing.abort(new OutageError(closed));
    this.#down(closed);
    clearInterval(this.#timer);
    this.#ignoreLaterErrors();
    this.client.disconnect();
  }

  /** ioredis hears only a socket's first error, and TLS may report a second. */
  #ignoreLaterErrors(): void {
    this.client.stream?.off("error", ignore).on("error", ignore);
  }

  async #firstTry(): Promise<void> {
    while (!this.up && !this.#trouble) await this.#changes.next();
  }

  async #greet(): Promise<void> {
    const { client } = this;
    const { stream } = client;
    const { database } = this.#address;
    try {
      // An ACL may keep INFO from this user, which costs only the findings.
      const info = await client.info().catch((error: unknown) => {
        if (/NOPERM|unknown command/.test(messageOf(error))) return "";
        throw error;
      });
      const { fault, warning } = examine(this.#address, info);
      if (fault) return this.#reconnect(fault);
      // Given a database that is not there, ioredis would go on in database 0.
      if (database > 0) await client.select(database);
      if (warning) this.#listener.onWarning(warning);
    } catch (error) {
      if (stream !== client.stream || client.status !== "ready") return;
      return this.#reconnect(explain(this.#address, error));
    }
    if (this.#closing.signal.aborted || client.status !== "ready") return;
    this.#upSince = performance.now();
    // Records come back first, so that waiting work finds them there.
    this.#beat();
    this.#report(null);
    this.#changes.ring();
  }

  #beat(): void {
    if (!this.up) return;
    if (!this.#failedThisBeat) this.#report(null);
    this.#failedThisBeat = false;
    for (const chore of this.#chores) {
      chore().catch((error: unknown) => this.#failed(error));
    }
  }

  #failed(error: unknown): string {
    if (!this.up || !this.client.stream.writable) {
      return this.#trouble ?? this.#cut();
    }
    const trouble = explain(this.#address, error);
    this.#failedThisBeat = true;
    // A new connection asks the sentinels again, and sends each script in full.
    if (/READONLY|NOSCRIPT/.test(messageOf(error))) this.#reconnect(trouble);
    else this.#report(trouble);
    return trouble;
  }

  #reconnect(trouble: string): void {
    this.#down(trouble);
    const { client } = this;
    const { stream } = client;
    // To ioredis this connection was a success, so it would not pause by itself.
    setTimeout(() => {
      if (stream === client.stream && client.status === "ready")
        client.disconnect(true);
    }, this.#retryMs).unref();
  }

  #down(trouble: string): void {
    this.#upSince = null;
    this.#report(trouble);
    this.#changes.ring();
  }

  #report(trouble: string | null): void {
    if (trouble === this.#trouble) return;
    this.#trouble = trouble;
    if (!this.#closing.signal.aborted) this.#listener.onChange(trouble);
  }

  #cut(): string {
    return `The connection to ${this.#address.name} was cut.`;
  }
}
