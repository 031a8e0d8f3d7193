/**
 * The rollout worker: takes rollouts, samples their replies, has them graded and
 * pushes each group to its job's learner. It keeps nothing but loaded weights.
 *
 * Every rollout that is acknowledged has been answered, by a group or a failure.
 */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import type { Engine, Sample } from "../../lib/engine/engine.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";
import {
  type Group,
  type Outcome,
  policyName,
  type Rollout,
  type RolloutFailure,
} from "../../lib/transport/messages.ts";
import type { Transport } from "../../lib/transport/transport.ts";
import { PolicyCache } from "./policy-cache.ts";

/** Enough to keep the engine's batch full, and few enough to show progress. */
const BATCH_LIMIT = 128;

export interface WorkerParts {
  transport: Transport;
  engine: Engine;
  tokenizer: Pick<Tokenizer, "decode">;
}

/** Works until the signal aborts, then gives back what it had not finished. */
export async function runWorker(
  parts: WorkerParts,
  signal: AbortSignal,
): Promise<void> {
  const policies = new PolicyCache(parts.engine, parts.transport.weights);
  try {
    for (;;) {
      const batch = await parts.transport.rollouts.take(BATCH_LIMIT, signal);
      try {
        for (const rollouts of byPolicy(batch.messages)) {
          await answer(parts, policies, rollouts, signal);
        }
        await batch.ack();
      } finally {
        await batch.release();
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

/** Each list is in id order, so that the same rollouts make the same batch. */
function byPolicy(rollouts: Rollout[]): Iterable<Rollout[]> {
  const lists = new Map<string, Rollout[]>();
  for (const rollout of rollouts.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
    const name = policyName(rollout.policy);
    lists.set(name, [...(lists.get(name) ?? []), rollout]);
  }
  return lists.values();
}

async function answer(
  parts: WorkerParts,
  policies: PolicyCache,
  rollouts: Rollout[],
  signal: AbortSignal,
): Promise<void> {
  const { policy } = at(rollouts, 0);
  const requests = rollouts.map(({ request }) => request);
  const sampling = policies
    .load(policy)
    .then((adapter) => parts.engine.sample(adapter, requests));

  const answers = rollouts.map(async (rollout, index) => {
    const outcome: Outcome = await sampling
      .then((samples) => gradeGroup(parts, rollout, at(samples, index)))
      .catch((error) => failure(rollout, error));
    // A call that failed because this worker is stopping says nothing of the rollout.
    signal.throwIfAborted();
    await parts.transport.groups(policy.job).push([outcome]);
  });
  await abortable(Promise.all(answers), signal);
}

async function gradeGroup(
  { transport, tokenizer }: WorkerParts,
  { id, policy, request, row, rewards }: Rollout,
  samples: Sample[],
): Promise<Group> {
  const texts = samples.map(({ ids, finished }) => ({
    text: tokenizer.decode(ids),
    finished,
  }));
  const grades = await transport.grader.grade({ rewards, row, replies: texts });
  const replies = samples.map((sample, index) => ({
    ...sample,
    mask: sample.ids.map(() => 1),
    text: at(texts, index).text,
    grade: at(grades, index),
  }));
  return { type: "group", id, policy, promptIds: request.promptIds, replies };
}

function failure({ id, policy }: Rollout, error: unknown): RolloutFailure {
  return { type: "failure", id, policy, message: messageOf(error) };
}
