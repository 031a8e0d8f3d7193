/**
 * One cluster's part of a Redis: its scripts, and its BullMQ queues, which all
 * share one connection. BullMQ is used through its backend. Its `Worker` would
 * open a connection for each queue, and its `Queue` cannot join a transaction.
 */

import {
  createIORedisClient,
  type IRedisTransaction,
  QueueKeys,
  type RedisClient,
  RedisConnection,
  RedisQueueBackend,
  type WorkerOptions,
} from "bullmq";
import type { Link } from "./link.ts";
import { SCRIPTS, type ScriptName } from "./scripts.ts";

/** The version of every key and message. Services of two versions do not meet. */
const FORMAT = "v1";

type Argument = string | number;

export class Keyspace {
  readonly link: Link;
  readonly #prefix: string;
  readonly #database: number;
  readonly #client: RedisClient;
  readonly #connection: RedisConnection;

  constructor(link: Link, prefix: string, database: number) {
    this.link = link;
    this.#prefix = `${prefix}:${FORMAT}`;
    this.#database = database;
    this.#client = createIORedisClient(link.client);
    for (const [name, lua] of SCRIPTS) {
      this.#client.defineCommand(`cohort:${name}`, { numberOfKeys: 0, lua });
    }
    this.#connection = new RedisConnection(this.#client, {
      shared: true,
      blocking: false,
      // The link makes both checks, without printing to the console.
      skipVersionCheck: true,
      skipWaitingForReady: true,
    });
    // The link hears the same errors.
    this.#connection.on("error", () => {});
  }

  /** Redis has one set of pub/sub channels for all of its databases. */
  doorbell(name: string): string {
    return `${this.#prefix}:${this.#database}:${name}`;
  }

  /** A mere handle: there is nothing to close. */
  queue(name: string): RedisQueueBackend {
    const keys = new QueueKeys(this.#prefix);
    const options: WorkerOptions = {
      connection: this.#client,
      prefix: this.#prefix,
      lockDuration: this.link.leaseMs,
    };
    return new RedisQueueBackend(
      this.#connection,
      name,
      keys.getKeys(name),
      (type) => keys.toKey(name, type),
      options,
      undefined,
      false,
    );
  }

  run<Reply>(script: ScriptName, ...values: Argument[]): Promise<Reply> {
    return this.#client.runCommand(`cohort:${script}`, [
      this.#prefix,
      ...values,
    ]);
  }

  /** As `run`, with each string of the reply as a Buffer. */
  runForBytes<Reply>(
    script: ScriptName,
    ...values: Argument[]
  ): Promise<Reply> {
    return this.#client.runCommand(`cohort:${script}Buffer`, [
      this.#prefix,
      ...values,
    ]);
  }

  runIn(
    multi: IRedisTransaction,
    script: ScriptName,
    ...values: Argument[]
  ): void {
    multi.runCommand(`cohort:${script}`, [this.#prefix, ...values]);
  }

  /** Runs what `fill` adds with nothing between, and rejects if any of it fails. */
  async transact(
    fill: (multi: IRedisTransaction) => Promise<void>,
  ): Promise<void> {
    const multi = this.#client.multi();
    await fill(multi);
    const results = await multi.exec().catch((error) => {
      // EXECABORT itself gives no reason.
      throw error.previousErrors?.[0] ?? error;
    });
    for (const [error] of results ?? []) if (error) throw error;
  }
}
