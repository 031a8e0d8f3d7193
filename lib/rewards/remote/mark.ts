/** Reads a judge's mark from what it wrote. */

import { last } from "../answers.ts";

export interface Mark {
  /** From 0 to 1. */
  share: number;
  /** What the judge wrote before it. */
  grounds: string;
}

/** `Score: 7`, `**Score:** 7/10` or `"score": 7`. */
const MARK =
  /["*_]{0,2}\bscore["*_ ]{0,4}[:=]["*_\s[]{0,6}(-?\d+(?:\.\d+)?)(?: ?\/ ?(\d+))?/gi;

/** Null unless its last mark is one number from 0 to `scale`. */
export function markIn(text: string, scale: number): Mark | null {
  const found = last(text.matchAll(MARK));
  const mark = Number(found?.[1] ?? (text || Number.NaN));
  if (!(mark >= 0 && mark <= scale)) return null;
  if (Number(found?.[2] ?? scale) !== scale) return null;
  return { share: mark / scale, grounds: text.slice(0, found?.index ?? 0) };
}
