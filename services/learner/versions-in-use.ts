/** Which versions workers may be sampling from, told by the rollouts that they hold. */

import { pause } from "../../lib/service/pause.ts";
import { type Rollout, ticketName } from "../../lib/transport/messages.ts";
import type { Channel } from "../../lib/transport/transport.ts";

const SURVEY_MS = 2000;

export class VersionsInUse {
  readonly #channel: Channel;
  /** By ticket. A worker takes that version or a later one. */
  readonly #versions = new Map<string, number>();
  readonly #queued = new Set<string>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  async push(rollouts: Rollout[]): Promise<void> {
    for (const rollout of rollouts) {
      this.#versions.set(ticketName(rollout), rollout.policy.version);
    }
    await this.#channel.push(rollouts);
    for (const rollout of rollouts) this.#queued.add(ticketName(rollout));
  }

  /**
   * The oldest that a worker may be sampling from: Infinity if there is none, and 0
   * if the queue does not say in time. Never rejects.
   */
  oldest(): Promise<number> {
    const done = new AbortController();
    return Promise.race([
      this.#survey().catch(() => 0),
      pause(SURVEY_MS, done.signal).then(() => 0),
    ]).finally(() => done.abort());
  }

  async #survey(): Promise<number> {
    const expected = [...this.#queued];
    const found = await this.#channel.survey();
    for (const ticket of expected.filter((one) => !found.has(one))) {
      this.#versions.delete(ticket);
      this.#queued.delete(ticket);
    }
    return [...found]
      .filter(([, where]) => where !== "waiting")
      .map(([ticket]) => this.#versions.get(ticket) ?? 0)
      .reduce((a, b) => Math.min(a, b), Infinity);
  }
}
