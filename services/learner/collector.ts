/**
 * Hands groups to the learner in the order that they were asked for, each fresh
 * enough to use, and stops a job whose rewards do nothing but fail.
 */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import {
  Dispatcher,
  type DispatcherParts,
  type Order,
  type Settled,
} from "./dispatcher.ts";
import { RewardWatch } from "./reward-watch.ts";

export class Collector {
  readonly #parts: DispatcherParts;
  readonly #dispatcher: Dispatcher;
  readonly #rewards: RewardWatch;
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal;
  readonly #requested: Promise<Settled>[] = [];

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

  /** Requested, and not yet handed over. */
  get outstanding(): number {
    return this.#requested.length;
  }

  /** Rows in `setAside`, which has an error by place, are not tried again. */
  request(orders: Order[], setAside = new Map<string, string>()): void {
    const usable = orders.filter(({ row }) => !setAside.has(row.place));
    const issued = this.#dispatcher.issue(usable);
    let next = 0;
    for (const order of orders) {
      const error = setAside.get(order.row.place);
      this.#requested.push(
        error === undefined
          ? at(issued, next++)
          : Promise.resolve({ order, issues: 0, group: null, error }),
      );
    }
  }

  /** The oldest request's result. A group that is too stale is sampled again. */
  async next(maxStaleness: number): Promise<Settled> {
    const oldestUsable = this.#parts.policy().version - maxStaleness;
    let settled = await abortable(at(this.#requested, 0), this.#signal);
    while (settled.group && settled.group.policy.version < oldestUsable) {
      const again = this.#dispatcher.issue([settled.order], settled.issues);
      settled = await abortable(at(again, 0), this.#signal);
    }
    this.#requested.shift();

    const { order, group, issues, error } = settled;
    if (group) {
      this.#rewards.observe(group, order.row);
    } else if (issues > 0) {
      const message = `Setting ${order.row.place} aside, after ${this.#parts.patience.maxTries} tries: ${error}`;
      this.#parts.onEvent({ type: "notice", message, groups: [order.id] });
    }
    return settled;
  }

  /** For the end of a step or an evaluation, however few its replies. */
  requireSomeReward(): void {
    this.#rewards.requireSomeSuccess();
  }

  stop(): void {
    this.#stop.abort();
  }
}
