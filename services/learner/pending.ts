/** A rollout that is awaited: its newest issue, its tries, and where it was last seen. */

import type { Job } from "../../lib/job/schema.ts";
import type { Policy, Rollout } from "../../lib/transport/messages.ts";
import type { Whereabouts } from "../../lib/transport/transport.ts";
import type { Order } from "./orders.ts";
import type { Result, Settled } from "./settled.ts";

export interface Patience extends Pick<Job["rollouts"], "maxTries"> {
  timeoutSeconds: number | null;
  /** A rollout counts as lost once two surveys in a row have missed it. */
  surveyMs: number;
  /** Outages for this long, with no group between, stop the dispatcher. */
  outageMs: number;
}

/** Why an issue will bring no group, and whether that uses up one of its tries. */
export interface Setback {
  reason: string;
  isTry: boolean;
}

/** Most deaths are no prompt's fault, so one is not yet cause to split a batch. */
const TRIES_IN_COMPANY = 2;

export class Pending {
  /** Never rejects. */
  readonly settled: Promise<Settled>;
  /** Its newest issue, and whether that has reached the queue. */
  rollout: Rollout;
  queued = false;
  /** Why a worker could not start on that issue. */
  outage: string | null = null;
  readonly #order: Order;
  readonly #patience: Patience;
  #resolve: (settled: Settled) => void = () => {};
  /** Where the last survey saw that issue, and since when. */
  #seen: { where: Whereabouts | "nowhere"; since: number } | null = null;
  #failures = 0;

  constructor(order: Order, patience: Patience, issue: number, policy: Policy) {
    this.#order = order;
    this.#patience = patience;
    this.rollout = this.#rolloutOf(issue, policy);
    this.settled = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  /** How long it has been seen to wait for a worker. */
  get waitedMs(): number {
    const seen = this.#seen;
    return seen?.where === "waiting" ? performance.now() - seen.since : 0;
  }

  /** One sighting is no proof: the rollout's answer may be on its way. */
  seenAt(where: Whereabouts | "nowhere"): Setback | null {
    const now = performance.now();
    if (this.#seen?.where !== where) {
      this.#seen = { where, since: now };
      return null;
    }
    // A live worker gives up by itself, after that long to load and again to sample.
    const seconds = 2 * (this.#patience.timeoutSeconds ?? Infinity);
    switch (where) {
      case "waiting":
        return null;
      case "nowhere":
        return { reason: this.outage ?? "The queue lost it.", isTry: false };
      case "abandoned":
        return { reason: "Its worker died or fell silent.", isTry: true };
      case "held": {
        const reason = `Its worker has not answered in ${seconds} s.`;
        const late = now - this.#seen.since > 1000 * seconds;
        return late ? { reason, isTry: true } : null;
      }
    }
  }

  /** Makes its next issue, unless that was its last try. */
  reissue({ isTry }: Setback, policy: Policy): boolean {
    if (isTry && ++this.#failures >= this.#patience.maxTries) return false;
    this.rollout = this.#rolloutOf(this.rollout.issue + 1, policy);
    this.queued = false;
    this.outage = null;
    this.#seen = null;
    return true;
  }

  settle(result: Result): void {
    const { issue: issues } = this.rollout;
    this.#resolve({ order: this.#order, issues, ...result });
  }

  #rolloutOf(issue: number, policy: Policy): Rollout {
    const { maxTries, timeoutSeconds } = this.#patience;
    // The last try is always alone, so no prompt is set aside for another's fault.
    const alone = this.#failures >= Math.min(TRIES_IN_COMPANY, maxTries - 1);
    return { ...this.#order, issue, policy, alone, timeoutSeconds };
  }
}
