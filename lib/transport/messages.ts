/** What learners and workers say to each other. All of it is plain JSON. */

import type { Row } from "../data/dataset.ts";
import type { SampleRequest } from "../engine/engine.ts";
import type { Job } from "../job/schema.ts";
import type { Grade } from "../rewards/grading.ts";

/** Names one set of weights, for good. */
export interface Policy {
  job: string;
  /** Rises each time a learner takes the job up, so old lines are told apart. */
  epoch: number;
  /** The number of steps taken. */
  version: number;
}

/** A request to sample and grade one group. */
export interface Rollout {
  /** Unique in its job. Ids sort in the order of the data. */
  id: string;
  policy: Policy;
  request: SampleRequest;
  row: Row;
  rewards: Job["rewards"];
}

export interface GradedReply {
  /** The tokens after the prompt, exactly as they were sampled. */
  ids: number[];
  /** 1 for each id that the policy chose, and that is so trained on, else 0. */
  mask: number[];
  /** The sampler's, one for each 1 in the mask. */
  logprobs: number[];
  /** False when the token cap cut the reply off. */
  finished: boolean;
  /** For rewards and people. It is never tokenised again. */
  text: string;
  grade: Grade;
}

export interface Group {
  type: "group";
  /** The rollout's. */
  id: string;
  /** The oldest weights that sampled any of its tokens. */
  policy: Policy;
  promptIds: number[];
  replies: GradedReply[];
}

export interface RolloutFailure {
  type: "failure";
  id: string;
  policy: Policy;
  message: string;
}

/** A worker answers every rollout with one of these. */
export type Outcome = Group | RolloutFailure;

export function policyName({ job, epoch, version }: Policy): string {
  return `${job}/epoch-${epoch}/version-${version}`;
}
