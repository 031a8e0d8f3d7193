/** A learner's end of its line. Once closed, it adds nothing and finds nothing. */

import { setMaxListeners } from "node:events";
import { Bell } from "../bell.ts";
import {
  type Line,
  lineName,
  type Outcome,
  type Rollout,
  ticketName,
} from "../messages.ts";
import type { Channel, Whereabouts } from "../transport.ts";
import type { Context } from "./context.ts";
import { LineQueues, type Payload } from "./line-queues.ts";
import { decodeOutcome } from "./wire.ts";

export class RedisChannel implements Channel {
  readonly #context: Context;
  readonly #name: string;
  readonly #queues: LineQueues;
  readonly #closing = new AbortController();
  readonly #stopKeeping: () => void;

  constructor(context: Context, line: Line) {
    this.#context = context;
    this.#name = lineName(line);
    this.#queues = new LineQueues(context.keyspace, line);
    this.#stopKeeping = context.link.repeat(() => this.#queues.keep());
    context.open.add(this);
    // Each push that waits for Redis listens to it.
    setMaxListeners(0, this.#closing.signal);
  }

  /** If Redis is away, the line is listed when it comes back. */
  start(): Promise<void> {
    return this.#context.link.briefly(async () => {
      if (!this.#closing.signal.aborted) await this.#queues.keep();
    });
  }

  async push(rollouts: Rollout[]): Promise<void> {
    if (rollouts.length === 0) return;
    const front = rollouts.filter(({ issue }) => issue > 1).map(toPayload);
    const back = rollouts.filter(({ issue }) => issue <= 1).map(toPayload);
    await this.#whileOpen(async () => {
      await this.#queues.addRollouts(front, back);
      // A close may have overtaken the transaction, which lists the line again.
      if (this.#closing.signal.aborted) await this.#queues.close();
    });
  }

  async take(signal: AbortSignal): Promise<Outcome[]> {
    const { link, doorbells, warn } = this.#context;
    if (this.#closing.signal.aborted) await new Bell().next(signal);
    return doorbells.waitFor(this.#queues.doorbell, signal, async () => {
      const messages = await link.persist(
        () => this.#queues.takeOutcomes(),
        signal,
      );
      const outcomes = messages.flatMap(({ name, ...encoded }) => {
        const outcome = decodeOutcome(encoded);
        if (outcome) return [outcome];
        warn(`Dropped outcome ${name} of ${this.#name}, which cannot be read.`);
        return [];
      });
      return outcomes.length > 0 ? outcomes : null;
    });
  }

  async survey(): Promise<Map<string, Whereabouts>> {
    const places = new Map<string, Whereabouts>();
    await this.#whileOpen(async () => {
      // Locks run out while Redis is away. Their workers get a lease to return.
      const unlocked = this.#context.link.settled ? "abandoned" : "held";
      const { waiting, taken } = await this.#queues.holds();
      for (const name of waiting) places.set(name, "waiting");
      for (const [name, token] of taken) {
        places.set(name, token ? "held" : unlocked);
      }
    });
    return places;
  }

  async withdraw(ticketNames: string[]): Promise<void> {
    await this.#whileOpen(() => this.#queues.removeRollouts(ticketNames));
  }

  async close(): Promise<void> {
    const { link, doorbells, open } = this.#context;
    if (!open.delete(this)) return;
    this.#closing.abort();
    this.#stopKeeping();
    doorbells.forget(this.#queues.doorbell);
    await link.briefly(() => this.#queues.close());
  }

  async #whileOpen(work: () => Promise<void>): Promise<void> {
    const { signal } = this.#closing;
    try {
      await this.#context.link.persist(work, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}

function toPayload(rollout: Rollout): Payload {
  return { name: ticketName(rollout), data: JSON.stringify(rollout) };
}
