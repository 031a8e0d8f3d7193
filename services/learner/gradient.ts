/**
 * The gradient of one update's loss, which is defined on all its replies at once.
 *
 * The backward pass hands over one sequence at a time. That is enough for most
 * losses. Where a term looks further, a scoring pass comes first.
 */

import {
  couplesTokens,
  hasGradient,
  type Objective,
  type ReplyLoss,
  replyLoss,
  updateSize,
} from "../../lib/algorithms/losses.ts";
import { correctionOf, entropyMasks } from "../../lib/algorithms/ratios.ts";
import { at } from "../../lib/arrays.ts";
import type { TokenScores, Trainer } from "../../lib/engine/engine.ts";
import type { Job } from "../../lib/job/schema.ts";
import {
  blankScores,
  fillIn,
  piecesOf,
  scoreReplies,
  type TrainingReply,
} from "./training-replies.ts";

export interface Gradient {
  /** Of the replies that had a backward pass. */
  shares: (ReplyLoss & TokenScores & { reply: TrainingReply })[];
  /** The loss's tokens, whether or not they had one. */
  tokens: number;
  microBatches: number;
}

/** A reply without a gradient skips the passes, but counts in the denominators. */
export function needsPass({ loss }: Job, reply: TrainingReply): boolean {
  return reply.sequences.length > 0 && hasGradient(loss, reply.advantage);
}

/** Adds the gradient of these replies' loss to the trainer's. */
export async function accumulateGradient(
  trainer: Trainer,
  job: Job,
  minibatch: TrainingReply[],
  dropoutSeed?: number,
): Promise<Gradient> {
  const { loss, sampling } = job;
  const { maxTokens, temperature } = sampling;
  const objective = { loss, correction: correctionOf(job), maxTokens };
  // A failed episode has no tokens, and counts nowhere.
  const all = minibatch.filter((reply) => reply.samplerLogprobs.length > 0);
  const replies = all.filter((reply) => needsPass(job, reply));
  if (replies.length === 0) {
    return { shares: [], tokens: updateSize(all).tokens, microBatches: 0 };
  }

  const { whole, kept } = await lookAhead(trainer, job, objective, all);
  const size = updateSize(all.map((one) => ({ ...one, kept: kept.get(one) })));
  const scores = replies.map((reply) => whole.get(reply) ?? blankScores(reply));
  const pieces = piecesOf(replies);
  const shares: Gradient["shares"] = [];
  const microBatches = await trainer.backward(
    pieces.map(({ sequence }) => sequence),
    temperature,
    (part, piece) => {
      const { reply: index, start, end } = at(pieces, piece);
      const reply = at(replies, index);
      if (!whole.has(reply)) fillIn(at(scores, index), part, start);
      // Tokens still to come do not bear on this piece, and the last share is whole.
      const input = { ...reply, ...at(scores, index), kept: kept.get(reply) };
      const share = replyLoss(objective, size, input);
      shares[index] = { ...share, ...at(scores, index), reply };
      const logprobs = share.gradient.logprobs.slice(start, end);
      if (loss.entropyBonus === 0) return logprobs;
      return {
        logprobs,
        entropies: share.gradient.entropies.slice(start, end),
      };
    },
    { dropoutSeed, entropyGradient: loss.entropyBonus !== 0 },
  );
  return { shares, tokens: size.tokens, microBatches };
}

/**
 * The scores of each reply that is several sequences under a loss that pools them,
 * and the entropy masks, which rank all the update's tokens.
 */
async function lookAhead(
  trainer: Trainer,
  job: Job,
  objective: Objective,
  replies: TrainingReply[],
): Promise<{
  whole: Map<TrainingReply, TokenScores>;
  kept: Map<TrainingReply, number[]>;
}> {
  const share = job.loss.topEntropyShare;
  const pooled = ({ sequences, ...reply }: TrainingReply): boolean =>
    sequences.length > 1 && couplesTokens(objective, reply);
  const wanted = replies.filter(
    (reply) => pooled(reply) || (share < 1 && reply.sequences.length > 0),
  );
  const scored = [...(await scoreReplies(trainer, job, "policy", wanted))];
  const entropies = scored.map(([, { entropies }]) => entropies);
  const masks = share < 1 ? entropyMasks(share, entropies) : [];
  return {
    whole: new Map(scored.filter(([reply]) => pooled(reply))),
    kept: new Map(masks.map((mask, index) => [at(wanted, index), mask])),
  };
}
