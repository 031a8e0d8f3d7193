import { replyLoss, updateSize } from "../../lib/algorithms/losses.ts";
import { correctionOf } from "../../lib/algorithms/ratios.ts";

export const TYPES = [
  "dapo",
  "grpo",
  "bnpo",
  "dr_grpo",
  "gspo",
  "luspo",
  "action_mean",
  "cispo",
  "sapo",
  "vespo",
];

/** Each reply's share of one update's loss. A reply needs `advantage` and `logprobs`. */
export function sharesOf(job, replies) {
  const { loss, sampling } = job;
  const objective = {
    loss,
    correction: correctionOf(job),
    maxTokens: sampling.maxTokens,
  };
  const inputs = replies.map((reply) => ({
    group: 0,
    actions: [reply.logprobs.length],
    entropies: reply.logprobs.map(() => 1),
    samplerLogprobs: reply.logprobs,
    ...reply,
  }));
  const size = updateSize(inputs);
  return inputs.map((input) => replyLoss(objective, size, input));
}
