/** The `exact` reward: 1 if a finished reply, or its answer, is the gold's text. */

import type { SettingsOf } from "../../job/sections/rewards.ts";
import {
  afterAnnouncement,
  afterThinking,
  CUT_OFF,
  markedAnswer,
  NO_GOLD,
} from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";

export function exact(
  { reply, finished, gold }: RewardInput,
  { ignoreCase, ignorePunctuation }: SettingsOf<"exact">,
): Verdict {
  if (gold === null) return NO_GOLD;
  if (!finished) return CUT_OFF;
  function plain(text: string): string {
    const cased = ignoreCase ? text.toLowerCase() : text;
    const kept = ignorePunctuation ? cased.replace(/\p{P}/gu, "") : cased;
    return composed(kept).replace(/\s+/g, " ").trim();
  }
  const text = afterThinking(reply);
  const expected = plain(gold);
  const readings = [text, ...answersIn(text)].map(plain);
  const right = readings.includes(expected);
  return { score: right, answer: right ? expected : readings.at(-1) };
}

/** Sorting a run of accents takes quadratic time, so it is broken as UAX #15 says. */
function composed(text: string): string {
  return text.replace(/\p{M}{30}(?=\p{M})/gu, "$&\u034f").normalize("NFC");
}

/** An announced answer is read with and without its sentence's ending. */
function answersIn(text: string): string[] {
  const marked = markedAnswer(text);
  if (marked !== undefined) return [marked];
  const line = afterAnnouncement(text)?.split("\n", 1)[0]?.trim();
  return line ? [line, line.replace(/\*{0,2}\.?\*{0,2}$/, "")] : [];
}
