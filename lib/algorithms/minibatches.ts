/** How a step's replies are shared out among its updates. */

import { range } from "../arrays.ts";
import type { Job } from "../job/schema.ts";
import { deriveSeed, shuffled } from "../random.ts";

/** The updates that a step with so many groups makes. */
export function updatesOf({ batch }: Job, groups: number): number {
  const replies = groups * batch.replies;
  if (replies === 0) return 0;
  return (
    batch.passes * Math.ceil(replies / (batch.minibatchReplies ?? replies))
  );
}

/**
 * Each update's replies, pass after pass. A pass shuffles whole groups, so that
 * replies to one prompt still share it in the forward and backward passes.
 */
export function minibatches<Reply>(
  { batch, seed }: Job,
  step: number,
  groups: Reply[][],
): Reply[][] {
  const all = groups.flat();
  if (all.length === 0) return [];
  const size = batch.minibatchReplies ?? all.length;
  return range(batch.passes).flatMap((pass) => {
    if (size >= all.length) return [all];
    const order = deriveSeed(seed, "minibatches", step, pass);
    const replies = shuffled(groups, order).flat();
    return range(Math.ceil(all.length / size)).map((index) =>
      replies.slice(index * size, (index + 1) * size),
    );
  });
}
