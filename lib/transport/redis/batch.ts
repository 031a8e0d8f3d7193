/** Rollouts that a worker has locked, and whose locks it renews at each beat. */

import { randomUUID } from "node:crypto";
import { range } from "../../arrays.ts";
import {
  type Line,
  lineName,
  type Outcome,
  type Rollout,
  ticketName,
} from "../messages.ts";
import type { Batch } from "../transport.ts";
import type { Context } from "./context.ts";
import { LineQueues } from "./line-queues.ts";
import { decodeRollout, encodeOutcome } from "./wire.ts";

/** Gives null if other workers got there first. */
export async function lockBatch(
  context: Context,
  line: Line,
  limit: number,
): Promise<Batch | null> {
  const queues = new LineQueues(context.keyspace, line);
  const token = randomUUID();
  const lockOne = async (): Promise<Rollout[]> => {
    for (;;) {
      const message = await queues.lockRollout(token);
      if (!message) return [];
      const rollout = decodeRollout(message.data);
      if (rollout && ticketName(rollout) === message.name) return [rollout];
      context.warn(
        `Dropped rollout ${message.name} of ${lineName(line)}, which cannot be read.`,
      );
      await queues.finish(message.name, null);
    }
  };
  try {
    const rollouts = await lockOne();
    const [first] = rollouts;
    if (!first) return null;
    if (!first.alone) {
      const others = await Promise.all(range(limit - 1).map(lockOne));
      rollouts.push(...others.flat());
      const alone = rollouts.findIndex((rollout) => rollout.alone);
      const surplus = alone < 0 ? [] : rollouts.splice(alone);
      await queues.giveBack(token, surplus.map(ticketName));
    }
    return holdBatch(context, queues, token, rollouts);
  } catch (error) {
    // Locks whose reply was lost would run out, and their prompts get the blame.
    void context.link.briefly(async () => {
      const { taken } = await queues.holds();
      const mine = [...taken.keys()].filter(
        (name) => taken.get(name) === token,
      );
      await queues.giveBack(token, mine);
    });
    throw error;
  }
}

function holdBatch(
  { link, open }: Context,
  queues: LineQueues,
  token: string,
  rollouts: Rollout[],
): Batch {
  const held = new Set(rollouts.map(ticketName));
  const stopRenewing = link.repeat(() => queues.renewLocks(token, [...held]));
  const holding = { close: release };
  open.add(holding);

  function letGo(names: string[]): void {
    for (const name of names) held.delete(name);
    if (held.size > 0) return;
    stopRenewing();
    open.delete(holding);
  }

  async function answer(outcome: Outcome): Promise<void> {
    const name = ticketName(outcome);
    const message = { name, ...encodeOutcome(outcome) };
    await link.persist(() =>
      queues.finish(held.has(name) ? name : null, message),
    );
    letGo([name]);
  }

  async function release(): Promise<void> {
    const names = [...held];
    letGo(names);
    if (names.length > 0)
      await link.briefly(() => queues.giveBack(token, names));
  }

  return { rollouts, answer, release };
}
