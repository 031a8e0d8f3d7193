/** Turns a rollout's samples into its outcome. Samples outlast a grader's absence. */

import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { Sample } from "../../lib/engine/engine.ts";
import { InputError, messageOf, OutageError } from "../../lib/errors.ts";
import type { Grade, GradeRequest } from "../../lib/rewards/grading.ts";
import type {
  Outcome,
  Rollout,
  RolloutFailure,
} from "../../lib/transport/messages.ts";
import type { GraderClient } from "../../lib/transport/transport.ts";
import type { LoadedPolicy } from "./policy-cache.ts";

const RETRY_MS = 250;

export interface GradingParts {
  grader: GraderClient;
  /** How long to keep asking once graders are away. The default is 30 s. */
  graderPatienceMs?: number;
}

/** Never rejects. */
export async function gradeGroup(
  parts: GradingParts,
  { policy, model }: LoadedPolicy,
  rollout: Rollout,
  samples: Sample[],
  signal: AbortSignal,
): Promise<Outcome> {
  const { id, issue, request, row, rewards } = rollout;
  try {
    const texts = samples.map(({ ids, finished }) => ({
      text: model.tokenizer.decode(ids),
      finished,
    }));
    const group = {
      job: policy.job,
      group: id,
      step: policy.version + 1,
      rewards,
      row,
      replies: texts,
    };
    const grades = await gradePatiently(parts, group, signal);
    const replies = samples.map((sample, index) => ({
      ...sample,
      mask: sample.ids.map(() => 1),
      text: at(texts, index).text,
      grade: at(grades, index),
    }));
    const { promptIds } = request;
    return { type: "group", id, issue, policy, promptIds, replies };
  } catch (error) {
    // A grader that lacks the job's reward lacks it for every prompt.
    const refused = error instanceof OutageError || error instanceof InputError;
    // Only a user's reward can be slow because of what it is given.
    const unanswered =
      signal.aborted && !rewards.some(({ type }) => type === "module");
    const cause = refused || unanswered ? "outage" : "rollout";
    return failure(rollout, cause, error);
  }
}

export function failure(
  { id, issue, policy }: Rollout,
  cause: RolloutFailure["cause"],
  error: unknown,
): RolloutFailure {
  const message = messageOf(error);
  return { type: "failure", id, issue, policy, cause, message };
}

async function gradePatiently(
  { grader, graderPatienceMs = 30_000 }: GradingParts,
  request: GradeRequest,
  signal: AbortSignal,
): Promise<Grade[]> {
  let outage: OutageError | undefined;
  let until: number | undefined;
  do {
    try {
      if (outage) await sleep(RETRY_MS, undefined, { signal });
      return await abortable(grader.grade(request, signal), signal);
    } catch (error) {
      if (signal.aborted) throw outage ?? signal.reason;
      if (!(error instanceof OutageError)) throw error;
      outage = error;
      until ??= performance.now() + graderPatienceMs;
    }
  } while (performance.now() < until);
  throw outage;
}
