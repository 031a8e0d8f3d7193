/**
 * Wakes those who wait for a queue, by pub/sub on a connection of its own. A ring
 * can be lost, so a sleeper also looks again at each beat.
 */

import { messageOf } from "../../errors.ts";
import { Bell } from "../bell.ts";
import { Link } from "./link.ts";
import type { RedisAddress } from "./url.ts";

export class Doorbells {
  readonly #connect: () => Link;
  readonly #warn: (message: string) => void;
  readonly #bells = new Map<string, Bell>();
  #link: Link | null = null;
  #closed = false;

  constructor(
    address: RedisAddress,
    leaseMs: number,
    warn: (message: string) => void,
  ) {
    this.#warn = (said) =>
      warn(
        `${address.name} denies this user pub/sub, so work is found late, by polling. Allow it the channels under the key prefix (${said}).`,
      );
    this.#connect = (): Link => {
      // The main link meets the same troubles, and reports them.
      const link = new Link(address, leaseMs, {
        onChange() {},
        onWarning() {},
      });
      link.client.on("message", (name) => this.#bells.get(name)?.ring());
      let subscribed: unknown;
      link.repeat(async () => {
        // The ping is what shows a connection to have died in silence.
        if (subscribed === link.client.stream)
          return void (await link.client.ping());
        subscribed = link.client.stream;
        for (const name of this.#bells.keys()) this.#subscribe(link, name);
      });
      return link;
    };
  }

  /** Looks until `look` finds something. Rejects with the signal's reason. */
  async waitFor<T>(
    name: string,
    signal: AbortSignal,
    look: () => Promise<T | null>,
  ): Promise<T> {
    const bell = this.#listen(name);
    for (;;) {
      const { rings } = bell;
      const found = await look();
      if (found !== null) return found;
      if (bell.rings === rings) await bell.next(signal, this.#link?.beatMs);
    }
  }

  forget(name: string): void {
    this.#bells.get(name)?.ring();
    this.#bells.delete(name);
    if (this.#link?.up) this.#link.client.unsubscribe(name).catch(() => {});
  }

  close(): void {
    this.#closed = true;
    this.#link?.close();
    for (const bell of this.#bells.values()) bell.ring();
  }

  #listen(name: string): Bell {
    let bell = this.#bells.get(name);
    if (bell) return bell;
    bell = new Bell();
    this.#bells.set(name, bell);
    if (!this.#closed) this.#link ??= this.#connect();
    if (this.#link?.up) this.#subscribe(this.#link, name);
    return bell;
  }

  #subscribe(link: Link, name: string): void {
    link.client.subscribe(name).then(
      // Whatever rang before this went unheard.
      () => this.#bells.get(name)?.ring(),
      (error: unknown) => {
        if (/NOPERM/.test(messageOf(error))) this.#warn("NOPERM");
      },
    );
  }
}
