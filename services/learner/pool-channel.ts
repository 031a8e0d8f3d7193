/** A line's channel when a pool samples. It knows which versions may be in use. */

import { pause } from "../../lib/service/pause.ts";
import { type PoolOrder, ticketName } from "../../lib/transport/messages.ts";
import type { Channel } from "../../lib/transport/transport.ts";

export interface PoolChannel extends Channel {
  /**
   * The oldest version that a worker may be sampling from: Infinity if there is
   * none, and 0 if the queue does not say in time. Never rejects.
   */
  oldestInUse(): Promise<number>;
}

const SURVEY_MS = 2000;

export function poolChannel(channel: Channel, pool: PoolOrder): PoolChannel {
  /** By ticket. A worker takes that version or a later one. */
  const versions = new Map<string, number>();
  const queued = new Set<string>();

  async function oldestInUse(): Promise<number> {
    const expected = [...queued];
    const found = await channel.survey();
    for (const ticket of expected.filter((one) => !found.has(one))) {
      versions.delete(ticket);
      queued.delete(ticket);
    }
    return [...found]
      .filter(([, where]) => where !== "waiting")
      .reduce((v, [one]) => Math.min(v, versions.get(one) ?? 0), Infinity);
  }
  return {
    async push(rollouts): Promise<void> {
      for (const rollout of rollouts) {
        versions.set(ticketName(rollout), rollout.policy.version);
      }
      await channel.push(rollouts.map((rollout) => ({ ...rollout, pool })));
      for (const rollout of rollouts) queued.add(ticketName(rollout));
    },
    take: (signal) => channel.take(signal),
    survey: () => channel.survey(),
    withdraw: (tickets) => channel.withdraw(tickets),
    close: () => channel.close(),
    oldestInUse(): Promise<number> {
      const done = new AbortController();
      return Promise.race([
        oldestInUse().catch(() => 0),
        pause(SURVEY_MS, done.signal).then(() => 0),
      ]).finally(() => done.abort());
    },
  };
}
