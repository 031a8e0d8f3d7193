/**
 * Everything that joins the services. They are written against these interfaces
 * alone, and every implementation must pass the suites in `test/transport/`.
 *
 * A transport promises little: a message may come twice, late or never. The
 * learner alone decides what is tried again, from `Channel.survey`.
 */

import type { Adapter } from "../model/adapter.ts";
import type { BaseModel } from "../model/peft.ts";
import type { Grader } from "../rewards/grading.ts";
import type { Line, Outcome, Policy, Rollout } from "./messages.ts";

/** `abandoned` was held by a worker that has died, frozen or been cut off. */
export type Whereabouts = "waiting" | "held" | "abandoned";

/** A learner's end of its line's two queues. Calls wait while Redis is away. */
export interface Channel {
  /** Adds them at once, in order. Those past their first issue go to the front. */
  push(rollouts: Rollout[]): Promise<void>;
  /**
   * Waits for an outcome, then takes those that are there. Rejects with the
   * signal's reason when it aborts.
   */
  take(signal: AbortSignal): Promise<Outcome[]>;
  /** Each unanswered rollout, by `ticketName`. Any other is answered or lost. */
  survey(): Promise<Map<string, Whereabouts>>;
  /** Removes the named rollouts, except those that a live worker holds. */
  withdraw(ticketNames: string[]): Promise<void>;
  /** Drops both queues. Never rejects, and does not wait for an absent Redis. */
  close(): Promise<void>;
}

/** Rollouts of one line, which stay held for as long as their worker lives. */
export interface Batch {
  rollouts: Rollout[];
  /** Sends the outcome to the learner, if its line is open, and ends that hold. */
  answer(outcome: Outcome): Promise<void>;
  /** Gives back what is unanswered, to be delivered again. Never rejects. */
  release(): Promise<void>;
}

export interface QueueDepth extends Line {
  /** Rollouts that no worker has taken. */
  waiting: number;
  /** Rollouts that workers hold. */
  held: number;
  /** Outcomes that the learner has not taken. */
  answered: number;
}

export interface Queues {
  /**
   * Makes a line's queues, and drops those of the job's earlier epochs. They last
   * until the channel is closed or its process is gone.
   */
  open(line: Line): Promise<Channel>;
  /**
   * Waits for a rollout, then takes up to `limit` of one line, leaving the other
   * workers their share. Lines take turns, and an `alone` rollout comes alone.
   * Rejects with the signal's reason, having taken none, when it aborts.
   */
  take(limit: number, signal: AbortSignal): Promise<Batch>;
  /**
   * As `take`, without waiting. Null unless the line whose turn it is has `limit`
   * rollouts waiting for every worker.
   */
  takeSpare(limit: number): Promise<Batch | null>;
  depths(): Promise<QueueDepth[]>;
}

/** A whole model: a folder with its config, tokenizer and safetensors. */
export interface ModelFiles {
  folder: string;
}

/** All weights, under this name in the engine that a worker shares with its learner. */
export interface HeldWeights {
  held: string;
}

/** An adapter, all weights, or null for the base model. Nobody may write to it. */
export type Weights = Adapter | ModelFiles | HeldWeights | null;

/** The learner's end. */
export interface WeightSink {
  /** Starts a line, and withdraws the job's earlier ones. */
  begin(line: Line, base: BaseModel & ModelFiles): Promise<void>;
  /** Rejects if the line has ended, or the job has begun a later one. */
  publish(policy: Policy, weights: Weights): Promise<void>;
  /** Frees the line's earlier versions. */
  withdrawBefore(policy: Policy): Promise<void>;
  end(line: Line): Promise<void>;
}

/** The worker's end. Whatever cannot be had rejects with an `OutageError`. */
export interface WeightSource {
  /**
   * A folder on this machine. Lines with one base model get one folder. With
   * `weights: false`, it may hold only the config and the tokenizer.
   */
  base(line: Line, wanted?: { weights: boolean }): Promise<string>;
  /** The newest version of the line, which is `policy`'s or a later one. */
  newest(policy: Policy): Promise<Policy>;
  /** Whole and checked, or not at all. */
  fetch(policy: Policy): Promise<Weights>;
}

/** Rejects with an `OutageError` if no grader answers in time. */
export type GraderClient = Pick<Grader, "check" | "grade" | "run">;

export const SERVICES = ["api", "learner", "rollout-worker", "grader"] as const;

export type Service = (typeof SERVICES)[number];

/** A running service, as it describes itself. */
export interface Member {
  id: string;
  service: Service;
  /** ISO 8601. */
  startedAt: string;
  /** `host:port` of its gRPC server, if it has one. */
  address: string | null;
  /** What a learner is training. */
  line: Line | null;
}

export interface Membership {
  /** Others see the change once this resolves, or once Redis is back. */
  update(change: Partial<Pick<Member, "line">>): Promise<void>;
  /** Never rejects, and does not wait for an absent Redis. */
  leave(): Promise<void>;
}

/** Who is alive. A member that falls silent for a lease drops out. */
export interface Roster {
  /** Does not wait for an absent Redis. The member stays listed through a wipe. */
  join(member: Member): Promise<Membership>;
  /** Rejects at once with an `OutageError` while Redis is away, as `depths` does. */
  members(): Promise<Member[]>;
}

/** What Redis is to a cluster, or memory to one process. */
export interface Coordination {
  queues: Queues;
  roster: Roster;
  /** Why it cannot be used now, or null. It holds no secret. */
  trouble(): string | null;
  close(): Promise<void>;
}
