/**
 * Issues rollouts, and settles each exactly once: with a group, or with the error
 * for which it is set aside.
 *
 * A transport may lose or repeat anything. So an outcome that is not awaited is
 * dropped, and regular surveys of the queue find what has to be issued again.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { OutageError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import {
  type Group,
  type Outcome,
  type Policy,
  type Rollout,
  ticketName,
} from "../../lib/transport/messages.ts";
import type { Channel, Whereabouts } from "../../lib/transport/transport.ts";
import { DelayNotices } from "./delay-notices.ts";

/** What a rollout asks for, which is the same each time it is issued. */
export type Order = Omit<
  Rollout,
  "issue" | "policy" | "alone" | "timeoutSeconds"
>;

type Result = { group: Group; error: null } | { group: null; error: string };

export type Settled = { order: Order; issues: number } & Result;

/** Leaves out those that were set aside. */
export function withGroups(settled: Settled[]): (Settled & { group: Group })[] {
  return settled.filter((one) => one.group !== null);
}

export interface Patience extends Pick<Job["rollouts"], "maxTries"> {
  timeoutSeconds: number | null;
  /** A rollout counts as lost once two surveys in a row have missed it. */
  surveyMs: number;
  /** Outages for this long, with no group between, stop the dispatcher. */
  outageMs: number;
}

/** Counts what the queues do, for the operator. */
export interface QueueMeter {
  dropped(reason: "stale" | "unawaited"): void;
  reissued(): void;
  /** After each survey. It is 0 if no rollout waits for a worker. */
  oldestWaiting(seconds: number): void;
}

export interface DispatcherParts {
  channel: Channel;
  patience: Patience;
  /** The newest weights that have been published. */
  policy(): Policy;
  onEvent: OnEvent;
  meter?: QueueMeter;
}

interface Pending {
  order: Order;
  /** Its newest issue, and whether that has reached the queue. */
  rollout: Rollout;
  queued: boolean;
  /** Where the last survey saw that issue, and since when. */
  seen: { where: Whereabouts | "nowhere"; since: number } | null;
  /** Why a worker could not start on that issue. */
  outage: string | null;
  failures: number;
  settle(settled: Settled): void;
}

/** Most deaths are no prompt's fault, so one is not yet cause to split a batch. */
const TRIES_IN_COMPANY = 2;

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
  issue(orders: Order[], issues = 0): Promise<Settled>[] {
    const added: Pending[] = [];
    const promises = orders.map(
      (order) =>
        new Promise<Settled>((settle) => {
          const entry = { order, settle, ...this.#newIssue(order, issues, 0) };
          this.#pending.set(order.id, entry);
          added.push(entry);
        }),
    );
    this.#push(added);
    return promises;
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
    if (outcome.cause === "rollout") return this.#fail(entry, outcome.message);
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
    const { channel, patience } = this.#parts;
    for (;;) {
      await sleep(patience.surveyMs, null, { signal });
      const expected = [...this.#pending.values()]
        .filter(({ queued }) => queued)
        .map((entry) => ({ entry, ticket: ticketName(entry.rollout) }));
      const found = await channel.survey();
      signal.throwIfAborted();

      const live = this.#liveTickets();
      this.#push(
        expected
          .filter(({ ticket }) => live.has(ticket))
          .flatMap(({ entry, ticket }) =>
            this.#review(entry, found.get(ticket) ?? "nowhere"),
          ),
      );
      this.#parts.meter?.oldestWaiting(this.#longestWait());
      this.#notices.surveyed([...found.values()]);
      this.#notices.flush();
      const spent = [...found.keys()].filter((ticket) => !live.has(ticket));
      if (spent.length > 0) await channel.withdraw(spent);
    }
  }

  /** One sighting is no proof: the rollout's answer may be on its way. */
  #review(entry: Pending, where: Whereabouts | "nowhere"): Pending[] {
    const now = performance.now();
    if (entry.seen?.where !== where) {
      entry.seen = { where, since: now };
      return [];
    }
    // A live worker gives up by itself, after that long to load and again to sample.
    const seconds = 2 * (this.#parts.patience.timeoutSeconds ?? Infinity);
    switch (where) {
      case "waiting":
        return [];
      case "nowhere":
        return this.#retry(entry, entry.outage ?? "The queue lost it.");
      case "abandoned":
        return this.#fail(entry, "Its worker died or fell silent.");
      case "held":
        return now - entry.seen.since > 1000 * seconds
          ? this.#fail(entry, `Its worker has not answered in ${seconds} s.`)
          : [];
    }
  }

  #fail(entry: Pending, error: string): Pending[] {
    if (++entry.failures < this.#parts.patience.maxTries) {
      return this.#retry(entry, error);
    }
    this.#settle(entry, { group: null, error });
    return [];
  }

  #retry(entry: Pending, reason: string): Pending[] {
    const { order, rollout, failures } = entry;
    this.#notices.reissued(order, reason);
    this.#parts.meter?.reissued();
    return [
      Object.assign(entry, this.#newIssue(order, rollout.issue, failures)),
    ];
  }

  #newIssue(
    order: Order,
    issues: number,
    failures: number,
  ): Omit<Pending, "order" | "settle"> {
    const { maxTries, timeoutSeconds } = this.#parts.patience;
    const rollout = {
      ...order,
      issue: issues + 1,
      policy: this.#parts.policy(),
      // The last try is always alone, so no prompt is set aside for another's fault.
      alone: failures >= Math.min(TRIES_IN_COMPANY, maxTries - 1),
      timeoutSeconds,
    };
    return { rollout, failures, queued: false, seen: null, outage: null };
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

  #settle({ order, rollout, settle }: Pending, result: Result): void {
    this.#pending.delete(order.id);
    settle({ order, issues: rollout.issue, ...result });
  }

  #longestWait(): number {
    const now = performance.now();
    let since = now;
    for (const { seen } of this.#pending.values()) {
      if (seen?.where === "waiting") since = Math.min(since, seen.since);
    }
    return (now - since) / 1000;
  }

  #liveTickets(): Set<string> {
    const entries = [...this.#pending.values()];
    return new Set(entries.map(({ rollout }) => ticketName(rollout)));
  }

  #inBackground(work: Promise<unknown>): void {
    work.catch((error) => this.#fault.abort(error));
  }
}
