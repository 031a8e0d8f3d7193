/**
 * Hands groups to the learner in the order that they were asked for, each fresh
 * enough to use, and stops a job whose rollouts or rewards do nothing but fail.
 */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { Row } from "../../lib/data/dataset.ts";
import { CohortError } from "../../lib/errors.ts";
import {
  Dispatcher,
  type DispatcherParts,
  type Order,
  type Settled,
} from "./dispatcher.ts";
import { RewardWatch } from "./reward-watch.ts";

/** So many prompts set aside in a row point at the job, not at the prompts. */
const FATAL_STREAK = 8;

export class Collector {
  readonly #parts: DispatcherParts;
  readonly #dispatcher: Dispatcher;
  readonly #rewards: RewardWatch;
  readonly #stop = new AbortController();
  readonly #signal: AbortSignal;
  /** A later pass over the data does not try these on the workers again. */
  readonly #setAside = new Map<Row, string>();
  readonly #requested: Promise<Settled>[] = [];
  #streak = 0;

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

  request(orders: Order[]): void {
    const usable = orders.filter(({ row }) => !this.#setAside.has(row));
    const issued = this.#dispatcher.issue(usable);
    let next = 0;
    for (const order of orders) {
      const error = this.#setAside.get(order.row);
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

    if (settled.group) {
      this.#streak = 0;
      this.#rewards.observe(settled.group, settled.order.row);
    } else {
      this.#noteSetAside(settled.order, settled.error);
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

  #noteSetAside({ id, row }: Order, error: string): void {
    if (++this.#streak >= FATAL_STREAK) {
      throw new CohortError(
        `${FATAL_STREAK} prompts in a row failed every try. The last was ${row.place}: ${error}`,
      );
    }
    if (this.#setAside.has(row)) return;
    this.#setAside.set(row, error);
    const message = `Setting ${row.place} aside, after ${this.#parts.patience.maxTries} tries: ${error}`;
    this.#parts.onEvent({ type: "notice", message, groups: [id] });
  }
}
