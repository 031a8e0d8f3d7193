/** Says why groups are late, without saying the same thing every few seconds. */

import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { Rollout } from "../../lib/transport/messages.ts";
import type { Whereabouts } from "../../lib/transport/transport.ts";

type Named = Pick<Rollout, "id" | "row">;

const REPEAT_MS = 60_000;
const UNSERVED_MS = 60_000;
const NAMED = 3;

export class DelayNotices {
  readonly #onEvent: OnEvent;
  readonly #byReason = new Map<string, Named[]>();
  /** When each recent message was given. */
  readonly #told = new Map<string, number>();
  #servedAt = performance.now();

  constructor(onEvent: OnEvent) {
    this.#onEvent = onEvent;
  }

  reissued(rollout: Named, reason: string): void {
    const rollouts = this.#byReason.get(reason) ?? [];
    this.#byReason.set(reason, rollouts);
    rollouts.push(rollout);
  }

  answered(): void {
    this.#servedAt = performance.now();
  }

  surveyed(whereabouts: Whereabouts[]): void {
    const now = performance.now();
    const unserved = whereabouts.length > 0 && !whereabouts.includes("held");
    if (!unserved) this.#servedAt = now;
    if (now - this.#servedAt < UNSERVED_MS) return;
    this.#servedAt = Infinity;
    this.#onEvent({
      type: "notice",
      message:
        "No worker has taken one of this job's rollouts for a minute. Start one with `cohort serve rollout-worker`.",
    });
  }

  /** Gives one notice for each reason since the last call. */
  flush(): void {
    const now = performance.now();
    for (const [message, at] of this.#told) {
      if (now - at > REPEAT_MS) this.#told.delete(message);
    }
    for (const [reason, rollouts] of this.#byReason) {
      const names = rollouts
        .slice(0, NAMED)
        .map(({ id, row }) => `${id} (${row.place})`);
      const more = rollouts.length - names.length;
      const message = `Issuing ${names.join(", ")}${more > 0 ? ` and ${more} more` : ""} again: ${reason}`;
      if (this.#told.has(message)) continue;
      this.#told.set(message, now);
      const groups = rollouts.map(({ id }) => id);
      this.#onEvent({ type: "notice", message, groups });
    }
    this.#byReason.clear();
  }
}
