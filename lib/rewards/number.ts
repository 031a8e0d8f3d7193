/**
 * The `number` reward: 1 if a finished reply's final answer is exactly the gold.
 * It reads numbers and does no arithmetic, in time linear in the reply.
 */

import { equal, fractionText, type Rational } from "../rational.ts";
import {
  afterThinking,
  CUT_OFF,
  last,
  lastBox,
  markedAnswer,
  NO_ANSWER,
  NO_GOLD,
} from "./answers.ts";
import type { RewardInput, Verdict } from "./define.ts";
import { type Numeral, numeralsIn, plainText } from "./numerals.ts";

export function number({
  reply,
  finished,
  gold,
}: Pick<RewardInput, "reply" | "finished" | "gold">): Verdict {
  if (gold === null) return NO_GOLD;
  const expected = readGold(gold);
  if (!expected) return { score: null, reason: "the gold is not a number" };
  if (!finished) return CUT_OFF;
  const answer = finalAnswer(reply);
  if (!answer) return NO_ANSWER;
  return {
    score: equal(answer, expected) ? 1 : 0,
    answer: fractionText(answer),
  };
}

/** A gold is a number and nothing else, or a solution that boxes one. */
export function readGold(gold: string): Rational | null {
  const plain = plainText(gold);
  const text = lastBox(plain) ?? plain;
  const [numeral] = numeralsIn(text);
  const alone =
    numeral &&
    /^[\s\p{Sc}]*[+-]?\p{Sc}?$/u.test(text.slice(0, numeral.start)) &&
    /^[\s\p{Sc}%°.]*$/u.test(text.slice(numeral.end));
  return alone ? numeral.value() : null;
}

/** The most explicit kind of answer wins, and the last one of that kind. */
export function finalAnswer(reply: string): Rational | null {
  const text = plainText(afterThinking(reply));
  const marked = markedAnswer(text);
  if (marked !== undefined) return onlyNumber(marked);
  const announced = after(HASHES, text) ?? after(PHRASE, text);
  if (announced !== undefined) return firstNumber(announced);
  return last(numeralsIn(text))?.value() ?? null;
}

/** Markup, and words that change nothing, between an announcement and its number. */
const LEAD_IN = String.raw`(?:[\s:=*_"'\x60([{~≈\p{Sc}]|\\[([]|\\(?:text|math)[a-z]{0,4}|[a-z] ?=|about|approximately|exactly|equal to|therefore|simply){0,20}`;
const NUMBER_NEXT = String.raw`(?=[+-]?\p{Sc}?\.?\d)`;

/** `#### 1. Add the tens` is a heading, and `1. Add` on a new line is a list. */
const HASHES = new RegExp(
  String.raw`####${LEAD_IN}${NUMBER_NEXT}(?!\d{1,2}[.)] \p{L})`,
  "giu",
);
const PHRASE = new RegExp(
  String.raw`\banswer(?: is| would be| will be| ?[:=])${LEAD_IN}${NUMBER_NEXT}(?!(?<=\n ?)1[.)] \p{L})`,
  "giu",
);

/** The rest of the line after the last match. */
function after(pattern: RegExp, text: string): string | undefined {
  const match = last(text.matchAll(pattern));
  return match && text.slice(match.index + match[0].length).split("\n", 1)[0];
}

/** A variable, or a LaTeX command that does more than set type. */
const ALGEBRA =
  /\d[xyz]\b|\b[a-z] ?[-+*/] ?\d|\d ?[-+*/] ?[a-z]\b|\\(?!text|math|mbox|q?quad|displaystyle|approx)[a-z]/;

/** A box or tag with several numbers, or a formula, has given no answer. */
function onlyNumber(text: string): Rational | null {
  const result = text.slice(text.lastIndexOf("=") + 1);
  const [numeral, another] = numeralsIn(`=${result}`);
  return numeral && !another && !ALGEBRA.test(result) ? numeral.value() : null;
}

const JOINT =
  /^[ ()%\p{Sc}]*(=|[-+*/x×÷·]|\\times|\\cdot|\\div|or)[ (\p{Sc}*-]*$/u;

/** `3 + 4 = 7` is 7. `3 + 4` and `3 or 4` are no answer. */
function firstNumber(text: string): Rational | null {
  let previous: Numeral | undefined;
  let settled = true;
  for (const numeral of numeralsIn(text)) {
    if (previous) {
      const joint = JOINT.exec(text.slice(previous.end, numeral.start));
      if (!joint) break;
      settled = joint[1] === "=";
    }
    previous = numeral;
  }
  return previous && settled ? previous.value() : null;
}
