/** 0.1 for a number in the last pair of answer tags, and 1 more if it is the gold. */

import type { RewardInput, Verdict } from "../../lib/rewards/define.ts";
import { requireGold } from "../gold.ts";

const NUMBER = /-?\d+(?:\.\d+)?/;

export function scoreTaggedAnswer({ reply, gold }: RewardInput): Verdict {
  const wanted = Number(requireGold(gold, /^-?\d+(\.\d+)?$/, "a number"));
  const tagged = lastTagged(reply);
  const answer = tagged?.replace(/[$€£¥₹%,]/g, "").match(NUMBER)?.[0];
  if (answer === undefined) {
    const reason = tagged === null ? "no answer tags" : "no number in the tags";
    return { score: 0, parts: { format: 0, correct: 0 }, reason };
  }
  const correct = Number(Math.abs(Number(answer) - wanted) < 1e-6);
  return { score: 0.1 + correct, parts: { format: 1, correct }, answer };
}

/** One scan, since a lazy pattern takes quadratic time over unclosed tags. */
function lastTagged(reply: string): string | null {
  let last: string | null = null;
  let start: number | null = null;
  for (const { 0: tag, index } of reply.matchAll(/<\/?answer>/gi)) {
    if (tag[1] !== "/") {
      start ??= index + tag.length;
    } else if (start !== null) {
      last = reply.slice(start, index);
      start = null;
    }
  }
  return last;
}
