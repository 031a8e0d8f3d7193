/** DAPO's soft length penalty, which joins a reply's rewards as one more part. */

import type { Job } from "../job/schema.ts";
import type { GradedReply } from "../transport/messages.ts";
import { isScored, type Parts } from "./advantages.ts";
import { clamp } from "./ratios.ts";

const NAME = "lengthPenalty";

/** Everything that a training reply's reward is the weighted sum of. */
export function rewardParts({ rewards, lengthPenalty }: Job): Parts {
  const parts = rewards.map(({ name, weight }) => ({ name, weight }));
  return lengthPenalty
    ? [...parts, { name: NAME, weight: lengthPenalty.weight }]
    : parts;
}

/**
 * The part falls from 0 to −1 over the last `lengthPenalty.tokens` before the cap.
 * The cap is on each turn, so an episode is judged by its longest.
 */
export function withLengthPenalty(
  { lengthPenalty, sampling }: Job,
  reply: GradedReply,
): GradedReply {
  const { grade, logprobs, actions = [logprobs.length] } = reply;
  if (!lengthPenalty || !isScored(grade.reward)) return reply;
  const { tokens, weight } = lengthPenalty;
  const spare = sampling.maxTokens - tokens - Math.max(0, ...actions);
  const penalty = clamp(spare / tokens, -1, 0);
  const reward = grade.reward + weight * penalty;
  const parts = { ...grade.parts, [NAME]: penalty };
  return { ...reply, grade: { ...grade, reward, parts } };
}
