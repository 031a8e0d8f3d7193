/** Reads a judge's mark from what it wrote. */

import { last } from "../answers.ts";

interface Mark {
  /** From 0 to 1. */
  share: number;
  /** What the judge wrote before it. */
  grounds: string;
}

/** `Score:`, `**Score:**` or `"score":`, before a number or at a line's start. */
const LABEL =
  /(?<!\w)["*_]{0,3}score["*_ ]{0,4}[:=]["*_\s[]{0,6}(?=-?\d)|^[*_]{0,3}score[*_ ]{0,4}:/gim;
/** `7`, `7/10` or `7 out of 10`. */
const VALUE =
  /^(\d+(?:\.\d+)?)(?:[*_\]]{0,2} ?(?:\/|out of) ?(\d+(?:\.\d+)?))?/i;
/** What makes it another number, or several: `7,5`, `7%`, `7-8` or `7 or 8`. */
const UNSETTLED = /^(?:(?:[,.e–-]| (?:or|to) )\d| ?%)/i;

/** Null unless its last mark, or its whole text, is one number from 0 to `scale`. */
export function markIn(text: string, scale: number): Mark | null {
  const label = last(text.matchAll(LABEL));
  const given = text.slice(label ? label.index + label[0].length : 0);
  const [whole = "", mark, top = scale] = VALUE.exec(given) ?? [];
  const rest = given.slice(whole.length);
  if (label ? UNSETTLED.test(rest) : rest !== "") return null;
  if (!(Number(mark) <= scale) || Number(top) !== scale) return null;
  const grounds = text.slice(0, label?.index ?? 0);
  return { share: Number(mark) / scale, grounds };
}
