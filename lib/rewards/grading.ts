/** What crosses the grader's boundary. All of it survives a trip through JSON. */

import type { Row } from "../data/dataset.ts";
import type { Job } from "../job/schema.ts";

export interface Reply {
  text: string;
  /** False when the token cap cut the reply off. */
  finished: boolean;
}

/** One group: a row and the replies to its prompt. */
export interface GradeRequest {
  /** The job's id. A busy grader serves jobs in turn. */
  job: string;
  /** For logs: the group's id, and the first step that may train on it. */
  group: string;
  step: number;
  rewards: Job["rewards"];
  row: Row;
  replies: Reply[];
}

/** What one reward made of one reply. With an error, the score is null. */
export interface Outcome {
  score: number | null;
  error?: string;
}

export interface Grade {
  /**
   * The weighted sum of the parts, to which a null part adds 0. Null when no
   * reward could score the reply, or when one failed.
   */
  reward: number | null;
  /** Each reward's own score, by name and before its weight. */
  parts: Record<string, number | null>;
  /** What accuracy counts: the first reward's own score is at least 1. */
  correct: boolean;
  /** Why a reward failed: it threw, ran out of time or returned no score. */
  error?: string;
}

export interface Grader {
  /** Rejects with an `InputError` if one of the rewards cannot be loaded. */
  check(rewards: Job["rewards"]): Promise<void>;
  /**
   * A grade for each reply, in order. A reward's failure is in its grade. Once the
   * signal aborts, it may drop the work that is left and reject.
   */
  grade(request: GradeRequest, signal?: AbortSignal): Promise<Grade[]>;
  /** Stops at once. Calls that are still running reject. */
  close(): Promise<void>;
}
