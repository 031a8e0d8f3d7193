/** What crosses the grader's boundary. All of it survives a trip through JSON. */

import type { Row } from "../data/rows.ts";
import type { Job } from "../job/schema.ts";
import type { Program, ProgramResult } from "../sandbox/program.ts";
import type { PlayedEpisode } from "./define.ts";

export interface Reply {
  text: string;
  /** False when the token cap cut the reply off. */
  finished: boolean;
  /** Its tokens as they were sampled. Absent if no model sampled it. */
  ids?: number[];
  episode?: PlayedEpisode;
}

/** One group: a row and the replies to its prompt. */
export interface GradeRequest {
  /** The job's id. A busy grader serves jobs in turn. */
  job: string;
  /** The group's id, and the first step that may train on it. */
  group: string;
  step: number;
  /** The job's length in steps, for a reward that follows a schedule. */
  steps?: number;
  rewards: Job["rewards"];
  row: Row;
  replies: Reply[];
}

/** What one reward made of one reply. With an error, the score is null. */
export interface Outcome {
  score: number | null;
  parts?: Record<string, number | null>;
  reason?: string;
  answer?: string;
  correct?: boolean;
  error?: string;
}

export interface Grade {
  /**
   * The weighted sum of the rewards, to which a null adds 0. Null when no
   * reward could score the reply, or when one failed.
   */
  reward: number | null;
  /**
   * Each reward's own score, by name and before its weight, and the parts that
   * it named, as REWARD/PART.
   */
  parts: Record<string, number | null>;
  /** What accuracy counts: the first reward says so, or scores at least 1. */
  correct: boolean;
  /** By reward, for those that gave one. A user's or a judge's is free text. */
  reasons?: Record<string, string>;
  /** The answer that the first reward read. Equal answers have equal texts. */
  answer?: string;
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
  /**
   * Runs a program in the sandbox. Whatever the program does is in the result.
   * Rejects with an `InputError` where there is no sandbox or no interpreter, and
   * with another error if the tests cannot run, or pass with no program.
   */
  run(program: Program, signal?: AbortSignal): Promise<ProgramResult>;
  /** Stops at once. Calls that are still running reject. */
  close(): Promise<void>;
}
