/** The `length` reward: 1 within a range, and falling in a line to 0 outside it. */

import { InputError } from "../../errors.ts";
import type { SettingsOf } from "../../job/sections/rewards.ts";
import { CUT_OFF } from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";

export function length(
  input: RewardInput,
  { unit, min, max, fade }: SettingsOf<"length">,
): Verdict {
  if (!input.finished) return CUT_OFF;
  const count = COUNTS[unit](input);
  const distance = Math.max(min - count, count - max);
  if (distance <= 0) return { score: 1 };
  const reason = count < min ? "too short" : "too long";
  return { score: Math.max(0, 1 - distance / fade), reason };
}

const COUNTS = {
  tokens({ ids }: RewardInput): number {
    if (ids) return ids.length;
    throw new InputError(
      "no model sampled this reply, so it has no tokens to count. Give it `ids`, or set unit to words or characters.",
    );
  },
  words: ({ reply }: RewardInput): number => reply.match(/\S+/g)?.length ?? 0,
  characters: ({ reply }: RewardInput): number => [...reply].length,
};
