/** The `format` reward: 1 if a finished reply is its tags, once each and in order. */

import type { SettingsOf } from "../../job/sections/rewards.ts";
import type { RewardInput, Verdict } from "../define.ts";

export function format(
  { reply, finished }: RewardInput,
  { tags, opened, outside, partial }: SettingsOf<"format">,
): Verdict {
  const marks = tags.flatMap((tag) => [`<${tag}>`, `</${tag}>`]);
  const text = opened ? marks[0] + reply : reply;
  const reason = finished ? faultOf(text, marks, outside) : "cut off";
  if (!reason) return { score: 1 };
  // Each mark that the reply writes once earns a share, and the whole one more.
  const owed = marks.slice(opened ? 1 : 0);
  const once = owed.filter((mark) => text.split(mark).length === 2).length;
  return { score: partial ? once / (owed.length + 1) : 0, reason };
}

function faultOf(
  text: string,
  marks: string[],
  outside: boolean,
): string | undefined {
  for (const mark of marks) {
    if (!text.includes(mark)) return `no ${mark}`;
    if (text.indexOf(mark) < text.lastIndexOf(mark)) return `a second ${mark}`;
  }
  let end = 0;
  let stray = false;
  for (const [index, mark] of marks.entries()) {
    const start = text.indexOf(mark);
    if (start < end) return "out of order";
    const blank = text.slice(end, start).trim() === "";
    if (index % 2 === 0) stray ||= !blank;
    else if (blank) return `an empty ${marks[index - 1]}`;
    end = start + mark.length;
  }
  stray ||= text.slice(end).trim() !== "";
  return stray && !outside ? "text outside the tags" : undefined;
}
