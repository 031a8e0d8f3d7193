/**
 * Everything that joins the services. They are written against these interfaces
 * alone, and every implementation must pass `test/transport/contract.ts`.
 */

import type { Adapter } from "../model/adapter.ts";
import type { Grader } from "../rewards/grading.ts";
import type { Outcome, Policy, Rollout } from "./messages.ts";

export interface Batch<Message> {
  messages: Message[];
  /** They are dealt with, and need not be delivered again. */
  ack(): Promise<void>;
  /** Gives them back, to be delivered again. Does nothing after `ack`. */
  release(): Promise<void>;
}

/**
 * Delivers each message at least once, so a consumer must expect duplicates.
 * Messages come in the order pushed, unless they were given back.
 */
export interface Queue<Message> {
  /** Adds them at once: a consumer sees all of them or none. */
  push(messages: Message[]): Promise<void>;
  /**
   * Waits for a message, then takes up to `limit` of those that are there.
   * Rejects with the signal's reason, having taken none, when it aborts.
   */
  take(limit: number, signal: AbortSignal): Promise<Batch<Message>>;
}

/** An adapter, or null for the base model alone. Nobody may write to it. */
export type Weights = Adapter | null;

export interface WeightStore {
  /** Rejects if the job has published in a later epoch. */
  publish(policy: Policy, weights: Weights): Promise<void>;
  /** Rejects if they were never published, or have been withdrawn. */
  fetch(policy: Policy): Promise<Weights>;
  /** Frees all that the job published before this policy. */
  withdrawBefore(policy: Policy): Promise<void>;
}

export interface Transport {
  /** From all learners to any worker. */
  rollouts: Queue<Rollout>;
  /** From any worker to the job's learner. */
  groups(job: string): Queue<Outcome>;
  weights: WeightStore;
  grader: Pick<Grader, "check" | "grade">;
}
