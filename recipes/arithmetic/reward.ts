/** 1 if the reply's last integer is the gold, digit for digit. */

import type { RewardInput, Verdict } from "../../lib/rewards/define.ts";
import { requireGold } from "../gold.ts";

export function scoreLastInteger({ reply, gold }: RewardInput): Verdict {
  const wanted = canonical(requireGold(gold, /^[+-]?\d+$/, "an integer"));
  const last = reply
    .replace(/[,_]/g, "")
    .match(/[+-]?\d+/g)
    ?.at(-1);
  if (last === undefined) return { score: 0, reason: "no integer" };
  const answer = canonical(last);
  return { score: Number(answer === wanted), answer };
}

function canonical(integer: string): string {
  const digits = integer.replace(/^[+-]?0*/, "");
  if (digits === "") return "0";
  return integer.startsWith("-") ? `-${digits}` : digits;
}
