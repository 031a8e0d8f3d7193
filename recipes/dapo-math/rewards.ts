/** Four rewards for a solution in tags. Numbers are compared exactly. */

import { sum } from "../../lib/arrays.ts";
import { abs, equal, fromDecimal, type Rational } from "../../lib/rational.ts";
import type { RewardInput, Verdict } from "../../lib/rewards/define.ts";
import { requireGold } from "../gold.ts";
import { END_SOLUTION, END_WORKING, SOLUTION } from "./tags.ts";

/** A reply's text has none in training, but one that is graded from a file may. */
const END_TOKEN = /<\|(?:endoftext|im_end)\|>$/;

const DECIMAL = /^([+-]?(?=\.?\d)\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;
/** BigInt is slower than linear, so a longer text is not numeric. */
const MAX_LENGTH = 1000;

export function scoreFormat({ reply }: RewardInput): number {
  return guessOf(reply) === null ? 0 : 3;
}

export function scoreTags({ reply }: RewardInput): number {
  const tags = [END_WORKING, SOLUTION, END_SOLUTION];
  return sum(tags.map((tag) => (reply.split(tag).length === 2 ? 0.5 : -1)));
}

export function scoreAnswer({ reply, gold }: RewardInput): Verdict {
  const wanted = decimal(requireGold(gold, /./, "one"));
  const guess = guessOf(reply);
  const miss = (score: number, reason: string): Verdict => ({
    score,
    reason,
    correct: false,
  });
  if (guess === null) return miss(-2, "no match");
  if (guess === gold) return { score: 5 };
  if (guess.trim() === gold?.trim()) return { score: 3.5 };
  const value = decimal(guess);
  if (!value || !wanted || wanted.numerator === 0n) {
    return miss(-4.5, "no ratio");
  }
  if (equal(value, wanted)) return { score: 2 };
  if (isWithin(10n, value, wanted)) return miss(2, "within 10%");
  if (isWithin(20n, value, wanted)) return miss(1.5, "within 20%");
  return miss(-2.5, "wrong");
}

export function scoreNumber({ reply, gold }: RewardInput): Verdict {
  const wanted = decimal(requireGold(gold, /./, "one"));
  const start = reply.indexOf(SOLUTION);
  const run = start < 0 ? null : /-?[\d.,]+/.exec(reply.slice(start));
  if (!run) return { score: -2.5, reason: "no number" };
  const value = decimal(run[0]);
  if (!value || !wanted) return { score: 0, reason: "not numeric" };
  const answer = run[0].replaceAll(",", "");
  return { score: equal(value, wanted) ? 3.5 : -1.5, answer };
}

/** What the solution tags hold, if they follow the working and end the reply. */
function guessOf(reply: string): string | null {
  const text = reply.trimEnd().replace(END_TOKEN, "").trimEnd();
  const working = text.indexOf(END_WORKING);
  const start = working < 0 ? -1 : text.indexOf(SOLUTION, working);
  if (start < 0 || !text.endsWith(END_SOLUTION)) return null;
  return text.slice(start + SOLUTION.length, -END_SOLUTION.length) || null;
}

/** The value of a decimal number, whose commas are ignored. */
export function decimal(text: string): Rational | null {
  const plain = text.replaceAll(",", "").trim();
  const match = plain.length <= MAX_LENGTH && DECIMAL.exec(plain);
  return match ? fromDecimal(...match.slice(1)) : null;
}

function isWithin(percent: bigint, value: Rational, gold: Rational): boolean {
  const target = gold.numerator * value.denominator;
  const gap = value.numerator * gold.denominator - target;
  return 100n * abs(gap) <= percent * abs(target);
}
