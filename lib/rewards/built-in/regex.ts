/** The `regex` reward. A user's pattern may never end, so it has its own process. */

import type { SettingsOf } from "../../job/sections/rewards.ts";
import { CUT_OFF, last, NO_GOLD } from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";

export function regex(
  { reply, finished, gold }: RewardInput,
  { pattern, flags, matchGold }: SettingsOf<"regex">,
): Verdict {
  if (matchGold && gold === null) return NO_GOLD;
  if (matchGold && !finished) return CUT_OFF;
  const matches = reply.matchAll(new RegExp(pattern, `${flags}g`));
  // `.*` also matches the nothing at the end.
  const all = [...matches];
  const match = last(all.filter(([text]) => text !== "")) ?? all[0];
  if (!match) return { score: 0, reason: "no match" };
  if (!matchGold) return { score: 1 };

  const folded = (text: string): string =>
    (flags.includes("i") ? text.toLowerCase() : text).trim();
  const group = match.slice(1).find((text) => text !== undefined);
  const answer = folded(match.groups?.answer ?? group ?? match[0]);
  return { score: answer === folded(gold ?? ""), answer };
}
