/** How much the replies to one prompt differ, in their tokens and in their scores. */

import { isDeepStrictEqual } from "node:util";
import { isScored } from "../algorithms/advantages.ts";
import { sum } from "../arrays.ts";
import type { Group } from "../transport/messages.ts";
import type { GroupMetrics } from "./metrics.ts";

export function varietyOf(
  groups: Group[],
): Pick<GroupMetrics, "identicalShare" | "variedShares" | "samplerEntropy"> {
  const share = (test: (group: Group) => boolean): number =>
    groups.filter(test).length / Math.max(groups.length, 1);
  const replies = groups.flatMap((group) => group.replies);
  const names = new Set(
    replies.flatMap(({ grade }) => Object.keys(grade.parts)),
  );
  // REWARD/PART is a part that a reward named, which no advantage reads.
  const rewards = [...names].filter((name) => !name.includes("/"));
  const tokens = sum(replies.map(({ logprobs }) => logprobs.length));
  const logprob = sum(replies.map(({ logprobs }) => sum(logprobs)));
  return {
    identicalShare: share(isIdentical),
    variedShares: Object.fromEntries(
      rewards.map((name) => [name, share((group) => varies(group, name))]),
    ),
    samplerEntropy: tokens > 0 ? -logprob / tokens : null,
  };
}

function isIdentical({ replies }: Group): boolean {
  return replies.every(({ ids }) => isDeepStrictEqual(ids, replies[0]?.ids));
}

function varies({ replies }: Group, reward: string): boolean {
  const scores = replies.map(({ grade }) => grade.parts[reward] ?? null);
  return new Set(scores.filter(isScored)).size > 1;
}
