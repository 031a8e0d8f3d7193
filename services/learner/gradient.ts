/**
 * The gradient of one step's loss. Each step makes one update, so the "old"
 * policy of the PPO ratio is the current one held constant, and needs no pass.
 */

import type { GroupAdvantages } from "../../lib/algorithms/advantages.ts";
import {
  hasGradient,
  type ReplyLoss,
  replyLoss,
} from "../../lib/algorithms/losses.ts";
import { at, sum } from "../../lib/arrays.ts";
import type {
  Engine,
  Sequence,
  TokenScores,
  Trainer,
} from "../../lib/engine/engine.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { UpdateMetrics } from "../../lib/telemetry/metrics.ts";
import type { Group } from "../../lib/transport/messages.ts";

export type LossMetrics = Omit<UpdateMetrics, "gradNorm" | "applied">;

interface TrainingReply {
  /** The prompt and the reply. */
  sequence: Sequence;
  advantage: number;
  samplerLogprobs: number[];
}

type Result = TrainingReply & TokenScores & ReplyLoss;

/** Adds the step's gradient to the trainer's. `advantages` has one for each group. */
export async function accumulateGradient(
  { engine, trainer }: { engine: Engine; trainer: Trainer },
  { loss, rollouts, correction, sampling: { temperature } }: Job,
  groups: Group[],
  advantages: GroupAdvantages[],
): Promise<LossMetrics> {
  const all = groups.flatMap((group, index) =>
    trainingReplies(group, at(advantages, index)),
  );
  // A reply without a gradient skips the passes, but counts in the denominator.
  const step = {
    replies: all.length,
    tokens: sum(all.map(({ samplerLogprobs }) => samplerLogprobs.length)),
  };
  const replies = all.filter(({ advantage }) => hasGradient(loss, advantage));
  if (replies.length === 0) return lossMetrics([], false);

  const sequences = replies.map(({ sequence }) => sequence);
  const reference =
    loss.beta > 0 ? await engine.score(null, sequences, temperature) : null;
  const results: Result[] = [];
  await trainer.backward(sequences, temperature, (scores, index) => {
    const reply = at(replies, index);
    const share = replyLoss(loss, step, {
      advantage: reply.advantage,
      logprobs: scores.logprobs,
      referenceLogprobs: reference?.[index]?.logprobs,
      sampler:
        rollouts.maxStaleness > 0
          ? {
              logprobs: reply.samplerLogprobs,
              maxWeight: correction.max ?? Infinity,
            }
          : undefined,
    });
    results[index] = { ...reply, ...scores, ...share };
    return share.gradient;
  });
  return lossMetrics(results, reference !== null);
}

function trainingReplies(
  { promptIds, replies }: Group,
  { advantages }: GroupAdvantages,
): TrainingReply[] {
  return replies.map(({ ids, mask, logprobs }, index) => ({
    sequence: {
      ids: promptIds.concat(ids),
      mask: promptIds.map(() => 0).concat(mask),
    },
    advantage: at(advantages, index),
    samplerLogprobs: logprobs,
  }));
}

function lossMetrics(results: Result[], hasKl: boolean): LossMetrics {
  const gaps = results.flatMap(({ samplerLogprobs, logprobs }) =>
    samplerLogprobs.map((value, token) =>
      Math.abs(value - at(logprobs, token)),
    ),
  );
  const perToken = (sums: number[]): number | null =>
    gaps.length > 0 ? sum(sums) / gaps.length : null;
  return {
    loss: sum(results.map(({ loss }) => loss)),
    kl: hasKl ? perToken(results.map(({ klSum }) => klSum)) : null,
    entropy: perToken(results.map(({ entropies }) => sum(entropies))),
    logprobGapMean: perToken(gaps),
    logprobGapMax:
      gaps.length > 0 ? gaps.reduce((a, b) => Math.max(a, b)) : null,
    cappedShare: perToken(results.map(({ cappedTokens }) => cappedTokens)),
  };
}
