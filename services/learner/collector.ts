/**
 * Hands groups to the learner in the order that they were asked for, each fresh
 * enough to use, and stops a job whose rewards do nothing but fail.
 */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import { Dispatcher, type DispatcherParts } from "./dispatcher.ts";
import type { Order } from "./orders.ts";
import { RewardWatch } from "./reward-watch.ts";
import type { Settled } from "./settled.ts";

/** Requests whose results come back in order, whatever other lanes await. */
interface Lane {
  /** Requested, and not yet handed over. */
  readonly outstanding: number;
  /** Rows in `setAside`, which has an error by place, are not tried again. */
  request(orders: Order[], setAside?: Map<string, string>): void;
  /** The oldest request's result. A group that is too stale is sampled again. */
  next(maxStaleness: number): Promise<Settled>;
}

/** It is itself the lane of the groups that are trained on. */
export class Collector implements Lane {
  readonly #parts: DispatcherParts;
  readonly #dispatcher: Dispatcher;
  readonly #rewards: RewardWatch;
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal;
  readonly #training = this.lane();

  constructor(parts: DispatcherParts, signal: AbortSignal) {
    this.#parts = parts;
    this.#dispatcher = new Dispatcher(parts);
    this.#rewards = new RewardWatch((message) =>
      parts.onEvent({ type: "notice", message }),
    );
    this.#signal = this.#dispatcher.start(
      AbortSignal.any([signal, this.#stop.signal]),
    );
  }

  get outstanding(): number {
    return this.#training.outstanding;
  }

  request(orders: Order[], setAside?: Map<string, string>): void {
    this.#training.request(orders, setAside);
  }

  next(maxStaleness: number): Promise<Settled> {
    return this.#training.next(maxStaleness);
  }

  /** Lets an evaluation go by the groups that are being sampled ahead. */
  lane(): Lane {
    const requested: Promise<Settled>[] = [];
    return {
      get outstanding(): number {
        return requested.length;
      },
      request: (orders, setAside = new Map()) => {
        requested.push(...this.#issue(orders, setAside));
      },
      next: async (maxStaleness) => {
        const settled = await this.#fresh(at(requested, 0), maxStaleness);
        requested.shift();
        this.#observe(settled);
        return settled;
      },
    };
  }

  /** For the end of a step or an evaluation, however few its replies. */
  requireSomeReward(): void {
    this.#rewards.requireSomeSuccess();
  }

  stop(): void {
    this.#stop.abort();
  }

  #issue(orders: Order[], setAside: Map<string, string>): Promise<Settled>[] {
    const usable = orders.filter(({ row }) => !setAside.has(row.place));
    const issued = this.#dispatcher.issue(usable);
    let next = 0;
    return orders.map((order) => {
      const error = setAside.get(order.row.place);
      return error === undefined
        ? at(issued, next++)
        : Promise.resolve({ order, issues: 0, group: null, error });
    });
  }

  async #fresh(
    requested: Promise<Settled>,
    maxStaleness: number,
  ): Promise<Settled> {
    const oldestUsable = this.#parts.policy().version - maxStaleness;
    let settled = await abortable(requested, this.#signal);
    while (settled.group && settled.group.policy.version < oldestUsable) {
      this.#parts.meter?.dropped("stale");
      const again = this.#dispatcher.issue([settled.order], settled.issues);
      settled = await abortable(at(again, 0), this.#signal);
    }
    return settled;
  }

  #observe({ order, group, issues, error }: Settled): void {
    if (group) {
      this.#rewards.observe(group, order.row);
    } else if (issues > 0) {
      const message = `Setting ${order.row.place} aside, after ${this.#parts.patience.maxTries} tries: ${error}`;
      this.#parts.onEvent({ type: "notice", message, groups: [order.id] });
    }
  }
}
