/**
 * Issues rollouts, and settles each exactly once: with a group, or with the error
 * for which it is set aside.
 *
 * A transport may lose or repeat anything. So an outcome that is not awaited is
 * dropped, and regular surveys of the queue find what has to be issued again.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { OutageError } from "../../lib/errors.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import {
  type Outcome,
  type Policy,
  ticketName,
} from "../../lib/transport/messages.ts";
import type { Channel } from "../../lib/transport/transport.ts";
import { DelayNotices } from "./delay-notices.ts";
import type { QueueMeter } from "./meter.ts";
import type { Order } from "./orders.ts";
import { type Patience, Pending, type Setback } from "./pending.ts";
import type { Result, Settled } from "./settled.ts";

export interface DispatcherParts {
  channel: Channel;
  patience: Patience;
  /** The newest weights that have been published. */
  policy(): Policy;
  onEvent: OnEvent;
  meter?: QueueMeter;
}

export class Dispatcher {
  readonly #parts: DispatcherParts;
  readonly #pending = new Map<string, Pending>();
  readonly #notices: DelayNotices;
  readonly #fault = new AbortController();
  #outagesSince: number | null = null;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
    this.#notices = new DelayNotices(parts.onEvent);
  }

  /** Works until `signal` aborts. The signal returned also aborts on a fault. */
  start(signal: AbortSignal): AbortSignal {
    const running = AbortSignal.any([signal, this.#fault.signal]);
    this.#inBackground(this.#takeOutcomes(running));
    this.#inBackground(this.#surveyQueue(running));
    return running;
  }

  /** The promises never reject, and stay open if the dispatcher stops. */
  issue(orders: Order[], earlierIssues = 0): Promise<Settled>[] {
    const { patience, policy } = this.#parts;
    const added = orders.map(
      (order) => new Pending(order, patience, earlierIssues + 1, policy()),
    );
    for (const entry of added) this.#pending.set(entry.rollout.id, entry);
    this.#push(added);
    return added.map(({ settled }) => settled);
  }

  async #takeOutcomes(signal: AbortSignal): Promise<never> {
    for (;;) {
      const outcomes = await this.#parts.channel.take(signal);
      this.#notices.answered();
      this.#push(outcomes.flatMap((outcome) => this.#accept(outcome)));
      this.#notices.flush();
    }
  }

  /** Gives what has to be pushed again. */
  #accept(outcome: Outcome): Pending[] {
    const entry = this.#pending.get(outcome.id);
    if (outcome.policy.epoch !== entry?.rollout.policy.epoch) {
      if (outcome.type === "group") this.#parts.meter?.dropped("unawaited");
      return [];
    }
    if (outcome.type === "group") {
      this.#outagesSince = null;
      this.#settle(entry, { group: outcome, error: null });
      return [];
    }
    // A later issue has taken over from this one, or its failure came twice.
    if (outcome.issue !== entry.rollout.issue) return [];
    if (outcome.cause === "rollout") {
      return this.#tryAgain(entry, { reason: outcome.message, isTry: true });
    }
    const now = performance.now();
    this.#outagesSince ??= now;
    if (now - this.#outagesSince >= this.#parts.patience.outageMs) {
      throw new OutageError(outcome.message);
    }
    // Left for the surveys to miss, which gives the outage time to pass.
    entry.outage = outcome.message;
    return [];
  }

  async #surveyQueue(signal: AbortSignal): Promise<never> {
    const { channel, patience, meter } = this.#parts;
    for (;;) {
      await sleep(patience.surveyMs, null, { signal });
      const expected = [...this.#byTicket()].filter(([, one]) => one.queued);
      const found = await channel.survey();
      signal.throwIfAborted();

      const live = this.#byTicket();
      const again = expected.flatMap(([ticket, entry]) => {
        const where = found.get(ticket) ?? "nowhere";
        const setback = live.has(ticket) && entry.seenAt(where);
        return setback ? this.#tryAgain(entry, setback) : [];
      });
      this.#push(again);
      const waits = [...this.#pending.values()].map((one) => one.waitedMs);
      meter?.oldestWaiting(waits.reduce((a, b) => Math.max(a, b), 0) / 1000);
      this.#notices.surveyed([...found.values()]);
      this.#notices.flush();
      const spent = [...found.keys()].filter((ticket) => !live.has(ticket));
      if (spent.length > 0) await channel.withdraw(spent);
    }
  }

  /** Gives the entry to push again, unless it has had all its tries. */
  #tryAgain(entry: Pending, setback: Setback): Pending[] {
    if (!entry.reissue(setback, this.#parts.policy())) {
      this.#settle(entry, { group: null, error: setback.reason });
      return [];
    }
    this.#notices.reissued(entry.rollout, setback.reason);
    this.#parts.meter?.reissued();
    return [entry];
  }

  #push(entries: Pending[]): void {
    if (entries.length === 0) return;
    const rollouts = entries.map(({ rollout }) => rollout);
    const pushing = this.#parts.channel.push(rollouts).then(() => {
      for (const [index, entry] of entries.entries()) {
        if (entry.rollout === rollouts[index]) entry.queued = true;
      }
    });
    this.#inBackground(pushing);
  }

  #settle(entry: Pending, result: Result): void {
    this.#pending.delete(entry.rollout.id);
    entry.settle(result);
  }

  #byTicket(): Map<string, Pending> {
    const entries = [...this.#pending.values()];
    return new Map(entries.map((one) => [ticketName(one.rollout), one]));
  }

  #inBackground(work: Promise<unknown>): void {
    work.catch((error) => this.#fault.abort(error));
  }
}
