/** A step's replies as the loss sees them. One reply may be several sequences. */

import { at, sum } from "../../lib/arrays.ts";
import type {
  Sequence,
  TokenScores,
  Trainer,
} from "../../lib/engine/engine.ts";
import type { Job } from "../../lib/job/schema.ts";
import { type Group, sequencesOf } from "../../lib/transport/messages.ts";

export interface TrainingReply {
  /** Its group's index in the step. */
  group: number;
  advantage: number;
  /** Both are empty if the reply is masked. */
  sequences: Sequence[];
  actions: number[];
  samplerLogprobs: number[];
  /** Absent while the weights are still those that the step began with. */
  oldLogprobs?: ArrayLike<number>;
  referenceLogprobs?: ArrayLike<number>;
  /**
   * The learner's in the sampler's own sense, where that is another, or null if
   * there are none to compare.
   */
  comparableLogprobs?: ArrayLike<number> | null;
}

/** One sequence of a reply, and where its tokens lie among the reply's. */
interface Piece {
  reply: number;
  sequence: Sequence;
  start: number;
  end: number;
}

export function trainingReplies(
  { loss }: Job,
  groups: Group[],
  advantages: number[][],
): TrainingReply[][] {
  return groups.map((group, index) =>
    group.replies.map((reply, place) => {
      const { logprobs, actions = [logprobs.length], finished } = reply;
      const masked = loss.maskCutOff && !finished;
      return {
        group: index,
        advantage: at(at(advantages, index), place),
        sequences: masked ? [] : sequencesOf(group, reply),
        actions: masked ? [] : actions,
        samplerLogprobs: logprobs,
        oldLogprobs: loss.oldLogprobs === "sampler" ? logprobs : undefined,
      };
    }),
  );
}

export function piecesOf(replies: TrainingReply[]): Piece[] {
  return replies.flatMap(({ sequences }, reply) => {
    let end = 0;
    return sequences.flatMap((sequence) => {
      const start = end;
      end += sum(sequence.mask);
      return end > start ? [{ reply, sequence, start, end }] : [];
    });
  });
}

export function blankScores({ samplerLogprobs }: TrainingReply): TokenScores {
  const { length } = samplerLogprobs;
  return {
    logprobs: new Float32Array(length),
    entropies: new Float32Array(length),
  };
}

export function fillIn(
  whole: TokenScores,
  part: TokenScores,
  at: number,
): void {
  whole.logprobs.set(part.logprobs, at);
  whole.entropies.set(part.entropies, at);
}

/** A pass without a gradient, which gives each reply's scores whole. */
export async function scoreReplies(
  trainer: Trainer,
  { sampling }: Job,
  which: "policy" | "reference",
  replies: TrainingReply[],
): Promise<Map<TrainingReply, TokenScores>> {
  const pieces = piecesOf(replies);
  if (pieces.length === 0) return new Map();
  const sequences = pieces.map(({ sequence }) => sequence);
  const parts = await trainer.score(which, sequences, sampling.temperature);
  const scores = replies.map(blankScores);
  for (const [index, { reply, start }] of pieces.entries()) {
    fillIn(at(scores, reply), at(parts, index), start);
  }
  return new Map(replies.map((reply, index) => [reply, at(scores, index)]));
}
