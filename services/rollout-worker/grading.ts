/** Turns a rollout's replies into its outcome. Replies outlast a grader's absence. */

import { setTimeout as sleep } from "node:timers/promises";
import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import { InputError, messageOf, OutageError } from "../../lib/errors.ts";
import type { Grade, Reply } from "../../lib/rewards/grading.ts";
import type {
  GradedReply,
  Outcome,
  Policy,
  Rollout,
  RolloutFailure,
} from "../../lib/transport/messages.ts";
import type { GraderClient } from "../../lib/transport/transport.ts";

const RETRY_MS = 250;

export interface GradingParts {
  grader: GraderClient;
  /** How long to keep asking once graders are away. The default is 30 s. */
  graderPatienceMs?: number;
}

export interface Ungraded extends Omit<GradedReply, "grade"> {
  /** An episode's own, by name. */
  rewards?: Record<string, number>;
  /** Why an episode failed every try. It is left out of its group's baseline. */
  error?: string;
}

const UNGRADED: Grade = { reward: null, parts: {}, correct: false };

/** Never rejects. */
export async function gradeGroup(
  parts: GradingParts,
  policy: Policy,
  rollout: Rollout,
  ungraded: Ungraded[],
  signal: AbortSignal,
): Promise<Outcome> {
  const { id, issue, request, row, rewards, steps } = rollout;
  const whole = ungraded.filter(({ error }) => error === undefined);
  if (whole.length === 0) {
    return failure(rollout, "rollout", at(ungraded, 0).error);
  }
  try {
    const group = {
      job: policy.job,
      group: id,
      step: policy.version + 1,
      steps,
      rewards,
      row,
      replies: whole.map(forGrader),
    };
    const grade = (): Promise<Grade[]> => parts.grader.grade(group, signal);
    const grades =
      rewards.length === 0
        ? whole.map(() => UNGRADED)
        : await patiently(parts, grade, signal);
    let graded = 0;
    const replies = ungraded.map(({ rewards: _, error, ...reply }) => ({
      ...reply,
      grade:
        error === undefined ? at(grades, graded++) : { ...UNGRADED, error },
    }));
    const { promptIds } = request;
    return { type: "group", id, issue, policy, promptIds, replies };
  } catch (error) {
    // A grader that lacks the job's reward lacks it for every prompt.
    const refused = error instanceof OutageError || error instanceof InputError;
    // Only a reward with a deadline can be slow because of what it is given.
    const unanswered =
      signal.aborted && !rewards.some((reward) => "timeoutSeconds" in reward);
    const cause = refused || unanswered ? "outage" : "rollout";
    return failure(rollout, cause, error);
  }
}

function forGrader(reply: Ungraded): Reply {
  const { text, finished, ids, mask, transcript, rewards = {} } = reply;
  if (!transcript) return { text, finished, ids };
  const own = ids.filter((_, index) => mask[index] === 1);
  return { text, finished, ids: own, episode: { transcript, rewards } };
}

export function failure(
  { id, issue, policy }: Rollout,
  cause: RolloutFailure["cause"],
  error: unknown,
): RolloutFailure {
  const message = messageOf(error);
  return { type: "failure", id, issue, policy, cause, message };
}

/** Makes a call to the grader again while graders are away. */
export async function patiently<Result>(
  { graderPatienceMs = 30_000 }: GradingParts,
  call: () => Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  let outage: OutageError | undefined;
  let until: number | undefined;
  do {
    try {
      if (outage) await sleep(RETRY_MS, undefined, { signal });
      return await abortable(call(), signal);
    } catch (error) {
      if (signal.aborted) throw outage ?? signal.reason;
      if (!(error instanceof OutageError)) throw error;
      outage = error;
      until ??= performance.now() + graderPatienceMs;
    }
  } while (performance.now() < until);
  throw outage;
}
