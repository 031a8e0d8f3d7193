/**
 * A line's two BullMQ queues, where a job's id is its ticket's name. Each method
 * is one try, which may be repeated if its reply was lost.
 */

import {
  ErrorCode,
  type IRedisTransaction,
  type JobJson,
  type MinimalJob,
  type RedisQueueBackend,
} from "bullmq";
import type { Line } from "../messages.ts";
import type { Keyspace } from "./keyspace.ts";
import type { EncodedOutcome } from "./wire.ts";

export const ROLLOUTS_DOORBELL = "rollouts";

export interface Payload {
  /** Its `ticketName`. */
  name: string;
  data: string;
}

type Answer = Payload & EncodedOutcome;

interface Holds {
  waiting: string[];
  /** The token of each taken rollout's lock, or "" if that has run out. */
  taken: Map<string, string>;
}

/** To BullMQ, this token passes any lock. */
const ANY_TOKEN = "0";

export class LineQueues {
  /** Rings when there are outcomes. */
  readonly doorbell: string;
  readonly #keyspace: Keyspace;
  readonly #line: [job: string, epoch: number];
  readonly #rollouts: RedisQueueBackend;
  readonly #groups: RedisQueueBackend;

  constructor(keyspace: Keyspace, { job, epoch }: Line) {
    this.#keyspace = keyspace;
    this.#line = [toKeyPart(job), epoch];
    const name = this.#line.join(".");
    this.#rollouts = keyspace.queue(`rollouts.${name}`);
    this.#groups = keyspace.queue(`groups.${name}`);
    this.doorbell = keyspace.doorbell(`groups.${name}`);
  }

  /** Lists the line for a lease, unless a later epoch of its job is listed. */
  keep(): Promise<void> {
    const { leaseMs } = this.#keyspace.link;
    return this.#keyspace.run("keepLine", ...this.#line, leaseMs);
  }

  close(): Promise<void> {
    return this.#keyspace.run("closeLine", ...this.#line);
  }

  addRollouts(front: Payload[], back: Payload[]): Promise<void> {
    const keyspace = this.#keyspace;
    return keyspace.transact(async (multi) => {
      keyspace.runIn(multi, "keepLine", ...this.#line, keyspace.link.leaseMs);
      for (const message of front.toReversed()) {
        await add(multi, this.#rollouts, message, true);
      }
      for (const message of back) await add(multi, this.#rollouts, message);
      const doorbell = keyspace.doorbell(ROLLOUTS_DOORBELL);
      keyspace.runIn(multi, "announce", ...this.#line, doorbell);
    });
  }

  async lockRollout(token: string): Promise<Payload | null> {
    const [job, id] = await this.#rollouts.moveToActive(token);
    return job ? { name: fromKeyPart(id), data: job.data } : null;
  }

  renewLocks(token: string, names: string[]): Promise<void> {
    const { leaseMs } = this.#keyspace.link;
    const values = [token, leaseMs, ...names.map(toKeyPart)];
    return this.#keyspace.run("renewLocks", ...this.#line, ...values);
  }

  /** Puts them at the front, in their order, if `token` still holds them. */
  async giveBack(token: string, names: string[]): Promise<void> {
    if (names.length === 0) return;
    const doorbell = this.#keyspace.doorbell(ROLLOUTS_DOORBELL);
    await Promise.all([
      this.renewLocks(token, names),
      ...names
        .toReversed()
        .map((name) =>
          this.#rollouts
            .moveJobFromActiveToWait(toKeyPart(name), token)
            .catch(ignoreLostHold),
        ),
    ]);
    await this.#keyspace.run("announce", ...this.#line, doorbell);
  }

  /** Ends the hold on `name`, if any, and adds the outcome, if any, as one step. */
  finish(name: string | null, outcome: Answer | null): Promise<void> {
    return this.#keyspace.transact(async (multi) => {
      if (outcome) {
        await add(multi, this.#groups, outcome);
        // A job's data must be JSON. Like BullMQ, this keeps the first of two copies.
        const key = this.#groups.toKey(toKeyPart(outcome.name));
        multi.runCommand("hsetnx", [key, "numbers", outcome.numbers]);
      }
      if (name !== null) {
        const queue = this.#rollouts;
        const job = { id: toKeyPart(name), opts: {} } as MinimalJob;
        // Work is done even if its lock ran out. No job is kept, and none fetched.
        multi.del(queue.toKey(`${job.id}:lock`));
        const values = queue.moveToCompletedArgs(
          job,
          0,
          true,
          ANY_TOKEN,
          false,
        );
        queue.execCommand(multi, "moveToFinished", values);
      }
      this.#keyspace.runIn(multi, "announce", ...this.#line, this.doorbell);
    });
  }

  async holds(): Promise<Holds> {
    const [waiting, active] = await this.#keyspace.run<
      [string[], [id: string, token: string][]]
    >("survey", ...this.#line);
    return {
      waiting: waiting.map(fromKeyPart).reverse(),
      taken: new Map(
        active.reverse().map(([id, token]) => [fromKeyPart(id), token]),
      ),
    };
  }

  /** BullMQ leaves those that are locked. */
  async removeRollouts(names: string[]): Promise<void> {
    await Promise.all(
      names.map((name) => this.#rollouts.remove(toKeyPart(name), false)),
    );
  }

  /**
   * Reads and then removes, so a cut between the two loses nothing. Neither needs
   * memory, so a full Redis can still be drained.
   */
  async takeOutcomes(): Promise<Answer[]> {
    const found = await this.#keyspace.runForBytes<
      [id: Buffer, data: Buffer, numbers: Buffer][]
    >("readOutcomes", ...this.#line);
    // Those that a cut leaves behind come twice, which does no harm.
    await Promise.allSettled(
      found.map(([id]) => this.#groups.remove(String(id), false)),
    );
    return found.map(([id, data, numbers]) => ({
      name: fromKeyPart(String(id)),
      data: String(data),
      numbers,
    }));
  }
}

async function add(
  multi: IRedisTransaction,
  queue: RedisQueueBackend,
  { name, data }: Payload,
  lifo = false,
): Promise<void> {
  const id = toKeyPart(name);
  const job = {
    id,
    name: "message",
    data,
    opts: { lifo },
    timestamp: Date.now(),
  };
  await queue.addJobToTransaction(multi, job as JobJson, id);
}

function ignoreLostHold(error: { code?: unknown }): void {
  if (typeof error.code !== "number" || !(error.code in ErrorCode)) throw error;
}

/** BullMQ allows no colon in a queue's name or a job's id. */
function toKeyPart(text: string): string {
  return text.replaceAll("%", "%25").replaceAll(":", "%3A");
}

export function fromKeyPart(text: string): string {
  return text.replaceAll("%3A", ":").replaceAll("%25", "%");
}
