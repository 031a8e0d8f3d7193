/** The transport for services that share one process. */

import { EventEmitter, once } from "node:events";
import { abortable } from "../abortable.ts";
import { CohortError } from "../errors.ts";
import { type Outcome, type Policy, policyName } from "./messages.ts";
import type {
  Batch,
  Queue,
  Transport,
  WeightStore,
  Weights,
} from "./transport.ts";

export function memoryTransport(grader: Transport["grader"]): Transport {
  const groups = new Map<string, Queue<Outcome>>();
  return {
    rollouts: new MemoryQueue(),
    groups(job: string): Queue<Outcome> {
      const queue = groups.get(job) ?? new MemoryQueue();
      groups.set(job, queue);
      return queue;
    },
    weights: new MemoryWeights(),
    grader,
  };
}

class MemoryQueue<Message> implements Queue<Message> {
  /** As JSON, so that nothing works here that would not work over a wire. */
  #waiting: string[] = [];
  readonly #events = new EventEmitter().setMaxListeners(0);

  async push(messages: Message[]): Promise<void> {
    const texts = messages.map((message) => JSON.stringify(message));
    for (const text of texts) this.#waiting.push(text);
    this.#events.emit("arrival");
  }

  async take(limit: number, signal: AbortSignal): Promise<Batch<Message>> {
    while (this.#waiting.length === 0) {
      await abortable(once(this.#events, "arrival", { signal }), signal);
    }
    signal.throwIfAborted();
    let held = this.#waiting.splice(0, limit);
    return {
      messages: held.map((text) => JSON.parse(text)),
      ack: async (): Promise<void> => {
        held = [];
      },
      release: async (): Promise<void> => {
        this.#waiting = [...held, ...this.#waiting];
        held = [];
        this.#events.emit("arrival");
      },
    };
  }
}

/** Hands out the published arrays themselves: an adapter is tens of megabytes. */
class MemoryWeights implements WeightStore {
  readonly #published = new Map<string, { policy: Policy; weights: Weights }>();
  readonly #epochs = new Map<string, number>();

  async publish(policy: Policy, weights: Weights): Promise<void> {
    if (policy.epoch < (this.#epochs.get(policy.job) ?? 0)) {
      throw new CohortError(
        `Cannot publish ${policyName(policy)}: another learner has taken the job over.`,
      );
    }
    this.#epochs.set(policy.job, policy.epoch);
    this.#published.set(policyName(policy), { policy, weights });
  }

  async fetch(policy: Policy): Promise<Weights> {
    const entry = this.#published.get(policyName(policy));
    if (!entry) {
      throw new CohortError(
        `No weights are published as ${policyName(policy)}.`,
      );
    }
    return entry.weights;
  }

  async withdrawBefore({ job, epoch, version }: Policy): Promise<void> {
    for (const [name, { policy }] of this.#published) {
      const order = policy.epoch - epoch || policy.version - version;
      if (policy.job === job && order < 0) this.#published.delete(name);
    }
  }
}
