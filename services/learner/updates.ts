/** A step's updates: one for each minibatch of each pass over its replies. */

import { abortable } from "../../lib/abortable.ts";
import { minibatches } from "../../lib/algorithms/minibatches.ts";
import { sum } from "../../lib/arrays.ts";
import { rateShareAt } from "../../lib/engine/optimizers/schedule.ts";
import { deriveSeed } from "../../lib/random.ts";
import { STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { OptimizerMetrics } from "../../lib/telemetry/metrics.ts";
import { accumulateGradient, type Gradient, needsPass } from "./gradient.ts";
import type { Learner } from "./learner.ts";
import { scoreReplies, type TrainingReply } from "./training-replies.ts";

export interface Update extends Gradient, OptimizerMetrics {
  /** The groups that had replies in its minibatch. */
  groups: number[];
  /** Those of them that were left out, because their loss was not finite. */
  dropped: number[];
}

/** Ends early at `maxUpdates`, or once too many in a row have been non-finite. */
export async function takeUpdates(
  learner: Learner,
  groups: TrainingReply[][],
): Promise<Update[]> {
  const { job, trainer, journal, signal, onEvent } = learner;
  const { state, left } = journal;
  const { refreshEvery, refreshMix, beta } = job.loss;
  const batches = minibatches(job, state.step, groups).slice(0, left.updates);
  onEvent({ type: "progress", task: STEP_TASKS.updating });
  await abortable(scoreBeforehand(learner, batches), signal);
  await abortable(scoreForGap(learner, batches.flat()), signal);

  const updates: Update[] = [];
  let streak = state.nonFiniteStreak;
  for (const batch of batches) {
    const index = state.updates + updates.length;
    const update = await takeUpdate(learner, batch, index);
    updates.push(update);
    // The first update's own pass has seen the step's starting weights.
    for (const { reply, logprobs } of update.shares) {
      reply.oldLogprobs ??= logprobs;
    }
    if (beta > 0 && refreshEvery && (index + 1) % refreshEvery === 0) {
      await trainer.refreshReference(refreshMix);
    }
    streak = update.applied ? 0 : streak + 1;
    if (streak >= job.optimizer.maxNonFinite) break;
  }
  return updates;
}

/** Why none of a step's updates trained on a group, or null if one did. */
export function whyUntrained(group: number, updates: Update[]): string | null {
  const own = updates.filter(({ groups }) => groups.includes(group));
  if (own.length === 0) return "The job ended before its update.";
  return own.some(({ applied, dropped }) => applied && !dropped.includes(group))
    ? null
    : "Its update was not finite.";
}

/** What must be known of the replies before the weights move. */
async function scoreBeforehand(
  { job, trainer }: Learner,
  batches: TrainingReply[][],
): Promise<void> {
  const replies = [...new Set(batches.flat())].filter((reply) =>
    needsPass(job, reply),
  );
  const first = new Set(batches[0]);
  const later = replies.filter((one) => !one.oldLogprobs && !first.has(one));
  for (const [reply, old] of await scoreReplies(
    trainer,
    job,
    "policy",
    later,
  )) {
    reply.oldLogprobs = old.logprobs;
  }
  if (job.loss.beta === 0) return;
  const reference = await scoreReplies(trainer, job, "reference", replies);
  for (const [reply, { logprobs }] of reference) {
    reply.referenceLogprobs = logprobs;
  }
}

/** A server's log-probs may mean something else. One group then shows the gap. */
async function scoreForGap(
  { job, trainer, kinship = "same" }: Learner,
  replies: TrainingReply[],
): Promise<void> {
  if (kinship === "same") return;
  for (const reply of replies) reply.comparableLogprobs = null;
  if (kinship === "other") return;
  const passed = [...new Set(replies)].filter((one) => needsPass(job, one));
  const group = passed.filter((one) => one.group === passed[0]?.group);
  const untempered = { ...job, sampling: { ...job.sampling, temperature: 1 } };
  const scores = await scoreReplies(trainer, untempered, "policy", group);
  for (const [reply, { logprobs }] of scores)
    reply.comparableLogprobs = logprobs;
}

/** Where only some groups' loss is not finite, it is tried again without them. */
async function takeUpdate(
  learner: Learner,
  batch: TrainingReply[],
  index: number,
): Promise<Update> {
  const { job, trainer, journal, signal } = learner;
  const total = journal.state.updates + journal.left.updates;
  const rateShare = rateShareAt(job.optimizer, index, total);
  const learningRate = rateShare * job.optimizer.learningRate;
  const seed = deriveSeed(job.seed, "dropout", index);
  const groups = [...new Set(batch.map(({ group }) => group))];

  async function without(dropped: number[]): Promise<Update> {
    const replies = batch.filter(({ group }) => !dropped.includes(group));
    const gradient = await abortable(
      accumulateGradient(trainer, job, replies, seed),
      signal,
    );
    // From here until the step is recorded, there is nothing whole to save.
    journal.midUpdate = true;
    const result = await trainer.update(job.optimizer, rateShare);
    return { ...gradient, ...result, learningRate, groups, dropped };
  }

  const update = await without([]);
  if (update.applied) return update;
  const broken = new Set(
    update.shares
      .filter(({ terms }) => !Number.isFinite(sum(Object.values(terms))))
      .map(({ reply }) => reply.group),
  );
  const others = update.shares.some(({ reply }) => !broken.has(reply.group));
  return broken.size > 0 && others ? without([...broken]) : update;
}
