/** One server as a worker sees it: its load, its health and what it is known to hold. */

import type { Sample, SampleRequest } from "../engine/requests.ts";
import { Slots } from "../slots.ts";
import {
  type Connection,
  isDenial,
  isTrouble,
  ServerError,
} from "./connection.ts";
import type { Dialect, Served } from "./dialect.ts";
import { isLabelOf } from "./names.ts";
import { drawOf, readReply, type Spell } from "./reply.ts";

/** One reply to sample. */
export interface Errand {
  served: Served;
  request: SampleRequest;
  seed: number;
  spell: Spell;
}

/** A server that owes replies, and ends none for this long, is asked if it is well. */
const QUIET_MS = 10_000;
const FIRST_REST_MS = 100;
const LONGEST_REST_MS = 2000;

export class Replica {
  readonly server: Connection;
  /** Replies that are running or waiting here. */
  load = 0;
  readonly #dialect: Dialect;
  readonly #slots: Slots;
  readonly #quietMs: number;
  readonly #running = new Set<AbortController>();
  /** Why it takes no work until a health check passes, or null. */
  #away: ServerError | null = null;
  #restMs = 0;
  #nextCheck = 0;
  #watchdog: NodeJS.Timeout | undefined;
  #label: string | null = null;

  constructor(
    dialect: Dialect,
    server: Connection,
    concurrency: number,
    quietMs = QUIET_MS,
  ) {
    this.#dialect = dialect;
    this.server = server;
    this.#slots = new Slots(concurrency);
    this.#quietMs = quietMs;
  }

  /** Why it takes no work, or null. Asking starts a health check if one is due. */
  absence(): ServerError | null {
    if (this.#away && performance.now() >= this.#nextCheck) {
      this.#nextCheck = Infinity;
      void this.server.healthy().then((healthy) => {
        if (healthy) this.#away = null;
        else this.#rest();
      });
    }
    return this.#away;
  }

  /** One try. It resolves only with a whole reply, from the weights asked for. */
  async sample(errand: Errand, signal: AbortSignal): Promise<Sample> {
    this.load++;
    try {
      return await this.#slots.use(() => this.#watched(errand, signal));
    } finally {
      this.load--;
    }
  }

  async #watched(errand: Errand, signal: AbortSignal): Promise<Sample> {
    signal.throwIfAborted();
    if (this.#away) throw this.#away;
    const own = new AbortController();
    const abort = (): void => own.abort(signal.reason);
    signal.addEventListener("abort", abort);
    this.#running.add(own);
    if (this.#running.size === 1) this.#watch();
    try {
      const sample = await this.#certain(errand, own.signal);
      this.#restMs = 0;
      this.#watchdog?.refresh();
      return sample;
    } catch (error) {
      throw await this.#blame(error);
    } finally {
      signal.removeEventListener("abort", abort);
      this.#running.delete(own);
      if (this.#running.size === 0) clearInterval(this.#watchdog);
    }
  }

  /** A server refuses an adapter that it lacks, but all weights are whatever it has. */
  async #certain(errand: Errand, signal: AbortSignal): Promise<Sample> {
    const { served, request, seed, spell } = errand;
    const read = (): Promise<Sample> => {
      const draw = drawOf(request, seed);
      const tokens = this.#dialect.stream(this.server, served, draw, signal);
      return readReply(tokens, request, spell);
    };
    if (served.type !== "weights") return read();

    const known = isLabelOf(this.#label, served.name);
    const before = known ? this.#label : await this.#readLabel();
    if (isLabelOf(before, served.name)) {
      const sample = await read();
      if ((await this.#readLabel()) === before) return sample;
    }
    throw new ServerError("missing", "it has other weights");
  }

  async #readLabel(): Promise<string | null> {
    this.#label = (await this.#dialect.label?.(this.server)) ?? null;
    return this.#label;
  }

  /** A dying server fails every request, and a wrong key is no prompt's fault. */
  async #blame(error: unknown): Promise<unknown> {
    if (!isTrouble(error, "away", "fault", "refusal")) return error;
    const away =
      error.trouble === "away" ||
      isDenial(error) ||
      (error.trouble === "fault" && !(await this.server.healthy()));
    return away ? this.#leave(error.message) : error;
  }

  #watch(): void {
    this.#watchdog = setInterval(async () => {
      if (await this.server.healthy()) return;
      const away = this.#leave("it has stopped answering");
      for (const request of this.#running) request.abort(away);
    }, this.#quietMs);
  }

  #leave(why: string): ServerError {
    if (!this.#away) this.#rest();
    this.#away = new ServerError("away", why);
    return this.#away;
  }

  #rest(): void {
    this.#restMs = Math.min(2 * this.#restMs || FIRST_REST_MS, LONGEST_REST_MS);
    this.#nextCheck = performance.now() + this.#restMs;
  }
}
