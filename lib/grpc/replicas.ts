/** The roster's graders, and which of them gets the next call. */

import { setTimeout as sleep } from "node:timers/promises";
import { OutageError } from "../errors.ts";
import { type ClientSettings, membersOf, Peer } from "./peer.ts";

/** How old the list of graders may be, while nothing fails. */
const FRESH_MS = 1000;
const RETRY_MS = 100;

interface Replica {
  peer: Peer;
  listed: boolean;
  /** Groups that this client has with it. */
  load: number;
  /** Its last call failed. It is avoided until it has a connection again. */
  failed: boolean;
  /** Orders equals, so that they take turns. Clients start in different places. */
  turn: number;
}

export class Replicas {
  readonly #settings: ClientSettings;
  readonly #byAddress = new Map<string, Replica>();
  #reading: Promise<void> | undefined;
  #readAt = -Infinity;
  #absence = "the roster lists none";
  #turns = 0;
  #closed = false;

  constructor(settings: ClientSettings) {
    this.#settings = settings;
  }

  async count(): Promise<number> {
    return (await this.#listed(FRESH_MS)).length;
  }

  /**
   * Runs `call` on the least busy grader, and after an `OutageError` on another.
   * It gives up when each has been tried and its patience has run out.
   */
  async use<T>(load: number, call: (peer: Peer) => Promise<T>): Promise<T> {
    const tried = new Set<Replica>();
    let outage: OutageError | undefined;
    let until: number | undefined;
    for (;;) {
      const listed = await this.#listed(until === undefined ? FRESH_MS : 0);
      const untried = listed.filter((replica) => !tried.has(replica));
      const replica = choose(untried);
      if (replica) {
        tried.add(replica);
        try {
          return await this.#call(replica, load, call);
        } catch (error) {
          if (!(error instanceof OutageError)) throw error;
          outage = error;
        }
      }
      until ??= performance.now() + this.#settings.patienceMs;
      if (replica) continue;
      if (performance.now() >= until) {
        throw (
          outage ?? new OutageError(`There is no grader: ${this.#absence}.`)
        );
      }
      tried.clear();
      await sleep(RETRY_MS);
    }
  }

  close(): void {
    this.#closed = true;
    for (const { peer } of this.#byAddress.values()) peer.close();
    this.#byAddress.clear();
  }

  async #call<T>(
    replica: Replica,
    load: number,
    call: (peer: Peer) => Promise<T>,
  ): Promise<T> {
    replica.load += load;
    replica.turn = ++this.#turns;
    try {
      const result = await call(replica.peer);
      replica.failed = false;
      return result;
    } catch (error) {
      replica.failed = error instanceof OutageError;
      throw error;
    } finally {
      replica.load -= load;
    }
  }

  async #listed(maxAgeMs: number): Promise<Replica[]> {
    if (!this.#closed && performance.now() - this.#readAt >= maxAgeMs) {
      this.#reading ??= this.#read().finally(() => {
        this.#reading = undefined;
      });
      await this.#reading;
    }
    if (this.#closed) throw new OutageError("The grader's client was closed.");
    return [...this.#byAddress.values()].filter(({ listed }) => listed);
  }

  async #read(): Promise<void> {
    const members = await membersOf(this.#settings);
    this.#readAt = performance.now();
    this.#absence = Array.isArray(members) ? "the roster lists none" : members;
    if (this.#closed || !Array.isArray(members)) return;
    const addresses = members.flatMap(({ service, address }) =>
      service === "grader" && address ? [address] : [],
    );
    for (const [address, replica] of this.#byAddress) {
      // An empty roster may have been wiped, so graders that work are kept.
      replica.listed =
        addresses.length > 0
          ? addresses.includes(address)
          : replica.listed && !replica.failed;
      // One that has left may still be finishing its calls.
      if (replica.listed || replica.load > 0) continue;
      replica.peer.close();
      this.#byAddress.delete(address);
    }
    for (const address of addresses) {
      if (this.#byAddress.has(address)) continue;
      this.#byAddress.set(address, {
        peer: new Peer("grader", address, this.#settings),
        listed: true,
        load: 0,
        failed: false,
        turn: -Math.random(),
      });
    }
  }
}

function choose(replicas: Replica[]): Replica | undefined {
  const well = replicas.filter(({ failed, peer }) => !failed || peer.connected);
  const candidates = well.length > 0 ? well : replicas;
  return candidates.sort((a, b) => a.load - b.load || a.turn - b.turn)[0];
}
