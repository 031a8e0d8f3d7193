/** Matches the prompts of two evaluations. */

import type { GroupDigest } from "../../lib/api/exploring.ts";
import { mean } from "../format.ts";

export const CHANGES = ["better", "worse", "same"] as const;

export interface Pair {
  /** The same in every evaluation of a run. */
  id: string;
  before: GroupDigest;
  after: GroupDigest;
  change: (typeof CHANGES)[number];
}

/** A prompt that one of them set aside has no pair. Those that changed come first. */
export function pairsOf(earlier: GroupDigest[], later: GroupDigest[]): Pair[] {
  const firsts = byRow(earlier);
  const pairs = [...byRow(later)].flatMap(([id, after]) => {
    const before = firsts.get(id);
    return before ? { id, before, after, change: changeOf(before, after) } : [];
  });
  return CHANGES.flatMap((kind) =>
    pairs.filter(({ change }) => change === kind),
  );
}

/** An evaluation's group is named for its weights, and then for its row. */
function byRow(groups: GroupDigest[]): Map<string, GroupDigest> {
  return new Map(
    groups.map((digest) => [digest.group.replace(/^.*-/, ""), digest]),
  );
}

/** By the replies that are right, and then by reward. */
function changeOf(before: GroupDigest, after: GroupDigest): Pair["change"] {
  const gain =
    after.correct - before.correct ||
    (mean(after.rewards) ?? 0) - (mean(before.rewards) ?? 0);
  if (gain === 0) return "same";
  return gain > 0 ? "better" : "worse";
}
