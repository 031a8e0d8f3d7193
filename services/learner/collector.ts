/**
 * Issues rollouts and gathers exactly one usable group for each.
 *
 * Queues deliver at least once, so whatever is not awaited is dropped: a second
 * copy, a group that was applied long ago, or one from another epoch.
 */

import { CohortError } from "../../lib/errors.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { Group, Rollout } from "../../lib/transport/messages.ts";
import type { Transport } from "../../lib/transport/transport.ts";
import { RewardWatch } from "./reward-watch.ts";

/** How many versions a group may lag behind. 0 is synchronous. */
const STALENESS_LIMIT = 0;

export interface CollectorParts {
  transport: Transport;
  signal: AbortSignal;
  onEvent: OnEvent;
}

export class Collector {
  readonly #parts: CollectorParts;
  readonly #rewards: RewardWatch;

  constructor(parts: CollectorParts) {
    this.#parts = parts;
    this.#rewards = new RewardWatch((message) =>
      parts.onEvent({ type: "notice", message }),
    );
  }

  /** The groups of one job's rollouts, in their order. `task` labels progress. */
  async collect(rollouts: Rollout[], task: string): Promise<Group[]> {
    const { transport, signal, onEvent } = this.#parts;
    const total = rollouts.length;
    const awaited = new Map(rollouts.map((rollout) => [rollout.id, rollout]));
    const groups = new Map<string, Group>();
    await transport.rollouts.push(rollouts);

    for (const { policy, id } of rollouts) {
      while (awaited.has(id)) {
        const done = groups.size;
        onEvent({ type: "progress", task, done, total, unit: "prompts" });
        const batch = await transport.groups(policy.job).take(total, signal);
        // Safe at once: a resumed run issues again whatever it had not saved.
        await batch.ack();
        for (const outcome of batch.messages) {
          const rollout = awaited.get(outcome.id);
          if (outcome.policy.epoch !== rollout?.policy.epoch) continue;
          const staleness = rollout.policy.version - outcome.policy.version;
          if (staleness > STALENESS_LIMIT) {
            await transport.rollouts.push([rollout]);
          } else if (outcome.type === "failure") {
            throw new CohortError(
              `The rollout of ${rollout.row.place} failed: ${outcome.message}`,
            );
          } else {
            awaited.delete(outcome.id);
            groups.set(outcome.id, outcome);
            this.#rewards.observe(outcome, rollout.row);
          }
        }
      }
    }
    this.#rewards.requireSomeSuccess();
    return rollouts.flatMap(({ id }) => groups.get(id) ?? []);
  }
}
