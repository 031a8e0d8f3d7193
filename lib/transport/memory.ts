/**
 * Queues and a roster for services that share one process. Messages are kept as
 * JSON, so that nothing works here that would not work over a wire. No rollout is
 * ever abandoned: a worker cannot die without its learner.
 */

import { Bell } from "./bell.ts";
import {
  type Line,
  type Outcome,
  type Rollout,
  ticketName,
} from "./messages.ts";
import { hasSpare, shareOf } from "./share.ts";
import type {
  Batch,
  Channel,
  Coordination,
  Member,
  Membership,
  QueueDepth,
  Queues,
  Roster,
  Whereabouts,
} from "./transport.ts";

export function memoryCoordination(): Coordination {
  const roster = new MemoryRoster();
  return {
    queues: new MemoryQueues(roster),
    roster,
    trouble: (): null => null,
    close: async (): Promise<void> => {},
  };
}

interface Entry {
  name: string;
  alone: boolean;
  json: string;
}

class MemoryQueues implements Queues {
  /** By job, in the order of their turns. */
  readonly #channels = new Map<string, MemoryChannel>();
  readonly #rollouts = new Bell();
  readonly #roster: MemoryRoster;

  constructor(roster: MemoryRoster) {
    this.#roster = roster;
  }

  async open({ job, epoch }: Line): Promise<Channel> {
    const channel = new MemoryChannel({ job, epoch }, this.#rollouts, () => {
      if (this.#channels.get(job) === channel) this.#channels.delete(job);
    });
    const other = this.#channels.get(job);
    if (other && other.line.epoch > epoch) channel.drop();
    else {
      other?.drop();
      this.#channels.set(job, channel);
    }
    return channel;
  }

  async take(limit: number, signal: AbortSignal): Promise<Batch> {
    for (;;) {
      signal.throwIfAborted();
      const batch = this.#takeTurn(limit, false);
      if (batch) return batch;
      await this.#rollouts.next(signal);
    }
  }

  async takeSpare(limit: number): Promise<Batch | null> {
    return this.#takeTurn(limit, true);
  }

  async depths(): Promise<QueueDepth[]> {
    return [...this.#channels.values()].map((channel) => channel.depth());
  }

  #takeTurn(limit: number, spareOnly: boolean): Batch | null {
    const workers = this.#roster.workers();
    for (const [job, channel] of this.#channels) {
      const depth = channel.depth();
      if (depth.waiting === 0) continue;
      if (spareOnly && !hasSpare(depth, workers, limit)) return null;
      this.#channels.delete(job);
      this.#channels.set(job, channel);
      return channel.lend(Math.min(limit, shareOf(depth, workers)));
    }
    return null;
  }
}

class MemoryChannel implements Channel {
  readonly line: Line;
  readonly #rollouts: Bell;
  readonly #onDrop: () => void;
  readonly #outcomes = new Bell();
  readonly #held = new Set<Entry>();
  #waiting: Entry[] = [];
  #answered: string[] = [];
  #open = true;

  constructor(line: Line, rollouts: Bell, onDrop: () => void) {
    this.line = line;
    this.#rollouts = rollouts;
    this.#onDrop = onDrop;
  }

  async push(rollouts: Rollout[]): Promise<void> {
    if (!this.#open) return;
    const known = this.#whereabouts();
    const fresh = rollouts.filter((rollout) => !known.has(ticketName(rollout)));
    this.#waiting = [
      ...fresh.filter(({ issue }) => issue > 1).map(toEntry),
      ...this.#waiting,
      ...fresh.filter(({ issue }) => issue <= 1).map(toEntry),
    ];
    this.#rollouts.ring();
  }

  async take(signal: AbortSignal): Promise<Outcome[]> {
    while (this.#answered.length === 0) await this.#outcomes.next(signal);
    signal.throwIfAborted();
    return this.#answered.splice(0).map((json) => JSON.parse(json));
  }

  async survey(): Promise<Map<string, Whereabouts>> {
    return this.#whereabouts();
  }

  async withdraw(ticketNames: string[]): Promise<void> {
    const names = new Set(ticketNames);
    this.#waiting = this.#waiting.filter(({ name }) => !names.has(name));
  }

  async close(): Promise<void> {
    this.drop();
  }

  drop(): void {
    this.#open = false;
    this.#waiting = [];
    this.#answered = [];
    this.#held.clear();
    this.#onDrop();
  }

  depth(): QueueDepth {
    return {
      ...this.line,
      waiting: this.#waiting.length,
      held: this.#held.size,
      answered: this.#answered.length,
    };
  }

  lend(limit: number): Batch {
    const alone = this.#waiting.findIndex((entry) => entry.alone);
    const count = alone < 0 ? limit : Math.min(limit, alone || 1);
    // A copy is held, so that a stale batch cannot end a later batch's hold.
    const entries = this.#waiting.splice(0, count).map((it) => ({ ...it }));
    for (const entry of entries) this.#held.add(entry);
    return {
      rollouts: entries.map(({ json }) => JSON.parse(json)),
      answer: async (outcome: Outcome): Promise<void> => {
        if (!this.#open) return;
        this.#answered.push(JSON.stringify(outcome));
        const entry = entries.find(({ name }) => name === ticketName(outcome));
        if (entry) this.#held.delete(entry);
        this.#outcomes.ring();
      },
      release: async (): Promise<void> => {
        const unanswered = entries.filter((entry) => this.#held.delete(entry));
        this.#waiting = [...unanswered, ...this.#waiting];
        this.#rollouts.ring();
      },
    };
  }

  #whereabouts(): Map<string, Whereabouts> {
    const places = new Map<string, Whereabouts>();
    for (const { name } of this.#waiting) places.set(name, "waiting");
    for (const { name } of this.#held) places.set(name, "held");
    return places;
  }
}

function toEntry(rollout: Rollout): Entry {
  const { alone } = rollout;
  return { name: ticketName(rollout), alone, json: JSON.stringify(rollout) };
}

class MemoryRoster implements Roster {
  readonly #members = new Map<string, Member>();

  async join(member: Member): Promise<Membership> {
    const record = structuredClone(member);
    this.#members.set(record.id, record);
    return {
      update: async (change): Promise<void> => {
        Object.assign(record, structuredClone(change));
      },
      leave: async (): Promise<void> => {
        this.#members.delete(record.id);
      },
    };
  }

  async members(): Promise<Member[]> {
    return structuredClone([...this.#members.values()]);
  }

  workers(): number {
    const members = [...this.#members.values()];
    return members.filter((it) => it.service === "rollout-worker").length;
  }
}
