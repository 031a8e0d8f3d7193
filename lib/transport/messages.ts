/** What learners and workers say to each other. All of it is plain JSON. */

import type { Row } from "../data/rows.ts";
import type { SampleRequest, Sequence } from "../engine/engine.ts";
import type { Job } from "../job/schema.ts";
import type { Message } from "../model/tokenizer.ts";
import type { Grade } from "../rewards/grading.ts";

/** The weights that one learner makes, from taking a job up to letting it go. */
export interface Line {
  job: string;
  /** Rises each time a learner takes the job up. */
  epoch: number;
}

/** Names one set of weights, for good. */
export interface Policy extends Line {
  /** The number of steps taken. */
  version: number;
}

/** Tells one issue of a rollout from the others of its line. */
interface Ticket {
  /** Unique in its job. Ids sort in the order of the data. */
  id: string;
  /** From 1. It rises each time the learner issues the id again. */
  issue: number;
}

/** How a rollout's episodes are played. */
export interface EpisodeOrder {
  environment: NonNullable<Job["environment"]>;
  /** With its text inline. */
  template: Job["template"];
  /** The environment's own, which the group's episodes share. */
  seed: number;
  /** The most tokens in one sequence. */
  context: number;
  /** Turns wait for each other, so that the same episodes make the same batches. */
  inStep: boolean;
}

/** Where a rollout is sampled, if not by the worker's engine. */
export interface PoolOrder {
  /** In the servers file. */
  name: string;
  /** How the learner has put the line's versions there. Null if workers load them. */
  served: { type: "adapter" | "weights"; prefix: string } | null;
}

/** A request to sample and grade one group. */
export interface Rollout extends Ticket {
  /** The oldest weights that may sample it. A worker takes the line's newest. */
  policy: Policy;
  precision: Job["precision"];
  quantize?: Job["model"]["quantize"];
  pool?: PoolOrder;
  /** With `episodes`, it holds for each turn, and each seed plays one episode. */
  request: SampleRequest;
  episodes?: EpisodeOrder;
  row: Row;
  rewards: Job["rewards"];
  /** The job's length, for a reward that follows a schedule. */
  steps?: number;
  /** It may have crashed a worker, so it shares its batch with no other. */
  alone: boolean;
  /** How long a worker may hold it. Null sets no limit. */
  timeoutSeconds: number | null;
}

export interface GradedReply {
  /** The tokens after the prompt, exactly as they were sampled. */
  ids: number[];
  /** 1 for each id that the policy chose, and that is so trained on, else 0. */
  mask: number[];
  /** The sampler's, one for each 1 in the mask. */
  logprobs: number[];
  /** An episode's turns: the number of 1s in the mask that each has. */
  actions?: number[];
  /**
   * An episode is one sequence or, without history, one for each turn. They lie one
   * after another in `ids` and `mask`, and these are their lengths. Each is whole,
   * so the group's `promptIds` do not come before it. A failed episode has none.
   */
  segments?: number[];
  /** False when the token cap cut the reply off. */
  finished: boolean;
  /** For rewards and people. It is never tokenised again. */
  text: string;
  /** An episode's messages, of which `text` is the policy's last. */
  transcript?: Message[];
  grade: Grade;
}

export interface Group extends Ticket {
  type: "group";
  /** The oldest weights that sampled any of its tokens. */
  policy: Policy;
  promptIds: number[];
  replies: GradedReply[];
}

export interface RolloutFailure extends Ticket {
  type: "failure";
  /** The rollout's. */
  policy: Policy;
  /**
   * `rollout` when sampling or grading it went wrong, which counts as one of its
   * tries. `outage` when the worker could not get the weights, a model or a
   * grader, which says nothing of the prompt.
   */
  cause: "rollout" | "outage";
  message: string;
}

/** A worker answers every rollout with one of these. */
export type Outcome = Group | RolloutFailure;

/** What the policy saw and said, in the order of the reply's log-probs. */
export function sequencesOf(
  { promptIds }: Group,
  { ids, mask, segments }: GradedReply,
): Sequence[] {
  if (!segments) {
    const unmasked = promptIds.map(() => 0);
    return [{ ids: promptIds.concat(ids), mask: unmasked.concat(mask) }];
  }
  let end = 0;
  return segments.map((length) => {
    end += length;
    const part = (all: number[]): number[] => all.slice(end - length, end);
    return { ids: part(ids), mask: part(mask) };
  });
}

export function lineName({ job, epoch }: Line): string {
  return `${job}/epoch-${epoch}`;
}

export function policyName(policy: Policy): string {
  return `${lineName(policy)}/version-${policy.version}`;
}

export function ticketName({ id, issue }: Ticket): string {
  return `${id}.${issue}`;
}
