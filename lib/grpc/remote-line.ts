/**
 * One line as a worker sees it: a connection to its learner, and a watch on its
 * versions. It mends a cut connection, and is over for good when the line ends or
 * the learner stays out of reach.
 */

import { EventEmitter, once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { OutageError } from "../errors.ts";
import { type Line, lineName, type Policy } from "../transport/messages.ts";
import { unpublished } from "../transport/weights.ts";
import { WeightsServiceService as service } from "./generated/cohort/v1/weights.ts";
import type { Manifest } from "./manifest.ts";
import { type ClientSettings, membersOf, Peer } from "./peer.ts";
import { UnreachableError } from "./status.ts";

const RETRY_MS = 100;
/** Calls in a row that may be cut without bringing a byte. */
const MAX_CUTS = 10;
/** The learner may first have to hash a large model on a slow disk. */
const MANIFEST_MS = 30 * 60_000;
/** A learner that answers pings but sends no chunk for this long has a hung disk. */
const STALL_MS = 60_000;

/** The line will never be served again. */
export class EndedError extends OutageError {
  override name = "EndedError";
}

export class RemoteLine {
  readonly line: Line;
  readonly #settings: ClientSettings;
  readonly #over = new AbortController();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #address: string | undefined;
  #peer: Peer | undefined;
  /** The watch on `#peer` has answered. */
  #watching = false;
  #newest = -1;

  constructor({ job, epoch }: Line, settings: ClientSettings) {
    this.line = { job, epoch };
    this.#settings = settings;
    setMaxListeners(0, this.signal);
    this.#follow().catch((error) => this.end(error));
  }

  /** Aborts, with the reason, when it is over. */
  get signal(): AbortSignal {
    return this.#over.signal;
  }

  end(reason: Error): void {
    this.#over.abort(reason);
    this.#peer?.close();
    this.#changes.emit("change");
  }

  async newest(policy: Policy): Promise<Policy> {
    await this.#connected();
    // A rollout can overtake the news of its version.
    const until = performance.now() + this.#settings.patienceMs;
    while (this.#newest < policy.version) {
      const left = Math.ceil(until - performance.now());
      if (left <= 0) throw unpublished(policy);
      const signal = AbortSignal.timeout(left);
      await once(this.#changes, "change", { signal }).catch(() => {});
      await this.#connected();
    }
    return { ...this.line, version: this.#newest };
  }

  /** With no version, that of the base model. */
  async manifest(version: number | undefined): Promise<Manifest> {
    const request = { line: this.line, version };
    for (let cuts = 1; ; cuts++) {
      const peer = await this.#connected();
      try {
        return await peer.unary(service.getManifest, request, MANIFEST_MS);
      } catch (error) {
        await this.#afterCut(error, cuts);
      }
    }
  }

  /** A file's bytes from `start` on. After a cut it goes on where it stopped. */
  async *read(
    version: number | undefined,
    name: string,
    start: number,
  ): AsyncGenerator<Uint8Array> {
    let offset = start;
    for (let cuts = 1; ; cuts++) {
      const peer = await this.#connected();
      const stall = new AbortController();
      const timer = setTimeout(() => stall.abort(), STALL_MS);
      try {
        const request = { line: this.line, version, name, offset };
        const chunks = peer.stream(service.fetchFile, request, stall);
        for await (const { chunk } of chunks) {
          offset += chunk.length;
          cuts = 0;
          timer.refresh();
          yield chunk;
        }
        return;
      } catch (error) {
        await this.#afterCut(error, stall.signal.aborted ? MAX_CUTS : cuts);
      } finally {
        clearTimeout(timer);
      }
    }
  }

  async #afterCut(error: unknown, cuts: number): Promise<void> {
    if (!(error instanceof UnreachableError) || cuts >= MAX_CUTS) throw error;
    await sleep(RETRY_MS);
  }

  async #connected(): Promise<Peer> {
    for (;;) {
      this.signal.throwIfAborted();
      if (this.#watching && this.#peer) return this.#peer;
      await once(this.#changes, "change");
    }
  }

  async #follow(): Promise<never> {
    let heard = performance.now();
    for (;;) {
      try {
        await this.#watch(await this.#locate());
        throw new EndedError(`${lineName(this.line)} has ended.`);
      } catch (error) {
        if (this.#watching) heard = performance.now();
        this.#watching = false;
        const patient = performance.now() - heard < this.#settings.patienceMs;
        if (!(error instanceof UnreachableError && patient)) throw error;
      }
      this.#peer?.close();
      await sleep(RETRY_MS, undefined, { signal: this.signal });
    }
  }

  async #watch(address: string): Promise<void> {
    this.signal.throwIfAborted();
    this.#peer = new Peer("learner", address, this.#settings);
    const request = { line: this.line };
    for await (const news of this.#peer.stream(
      service.watchVersions,
      request,
    )) {
      this.#newest = news.version ?? -1;
      this.#watching = true;
      this.#changes.emit("change");
    }
  }

  /** While the roster is away or wiped, the learner is where it last was. */
  async #locate(): Promise<string> {
    const { job, epoch } = this.line;
    const members = await membersOf(this.#settings);
    for (const { line, address } of Array.isArray(members) ? members : []) {
      if (line?.job !== job) continue;
      if (line.epoch > epoch) throw replaced(this.line, line);
      if (line.epoch === epoch && address) this.#address = address;
    }
    if (this.#address) return this.#address;
    const reason = Array.isArray(members) ? "the roster lists none" : members;
    throw new UnreachableError(
      `Cannot find the learner of ${lineName(this.line)}: ${reason}.`,
    );
  }
}

export function replaced(line: Line, by: Line): EndedError {
  return new EndedError(`Epoch ${by.epoch} has replaced ${lineName(line)}.`);
}
