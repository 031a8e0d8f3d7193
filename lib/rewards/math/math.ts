/** The `math` reward: 1 if a finished reply's final answer equals the gold. */

import { fractionText } from "../../rational.ts";
import {
  afterAnnouncement,
  afterThinking,
  CUT_OFF,
  last,
  markedAnswer,
  NO_ANSWER,
  NO_GOLD,
} from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";
import { finalAnswer } from "../number.ts";
import { equal } from "./equal.ts";
import { constantText } from "./expressions.ts";
import { depthsOf, plainLatex } from "./latex.ts";
import { type Shape, shapesOf } from "./structure.ts";

const MAX_LENGTH = 1000;
/** The parser's time grows fast with depth. */
const MAX_DEPTH = 12;

const FORMULA =
  /\$\$[^$]+\$\$|(?<!\\)\$(?:\\\$|[^$\n])+\$(?!\d)|\\\(.{1,1000}?\\\)|\\\[.{1,1000}?\\\]/gs;
const PROSE = /(?<![\\\w{])(?!and\b)[a-zA-Z]{3,} [a-zA-Z$\\\d]|^[A-Z][a-z] /;
const LEAD_IN =
  /^(?:(?:that \S+ (?:is|equals)|about|approximately|exactly|equal to|therefore|simply),? )+/;

export function math({
  reply,
  finished,
  gold,
}: Pick<RewardInput, "reply" | "finished" | "gold">): Verdict {
  if (gold === null) return NO_GOLD;
  const expected = read(markedAnswer(gold) ?? gold);
  if (!expected) return { score: null, reason: "the gold cannot be read" };
  if (!finished) return CUT_OFF;
  const given = read(answerIn(afterThinking(reply).trim()));
  if (!given?.[0]) return NO_ANSWER;
  const right = given.some((a) => expected.some((b) => equal(a, b)));
  return { score: right, answer: spelled(given[0]) };
}

function read(text: string): Shape[] | null {
  if (text.length > MAX_LENGTH) return null;
  const latex = plainLatex(text);
  const readable =
    latex && depthsOf(latex).every((depth) => depth <= MAX_DEPTH);
  return readable ? shapesOf(latex) : null;
}

/** The most explicit kind of answer wins, and the last one of that kind. */
function answerIn(text: string): string {
  const marked = markedAnswer(text);
  if (marked !== undefined) return marked;
  const announced = afterAnnouncement(text);
  if (announced) return sentenceOf(announced.replace(LEAD_IN, ""));
  const words = text.replace(/\\(?:text|mbox)\{[^{}]*\}/g, "");
  const formula = last(text.matchAll(FORMULA));
  const bare = !PROSE.test(words) && !text.includes("\n");
  if (bare || !/[\d$\\]/.test(text)) return text;
  const rest = text.slice(formula ? formula.index + formula[0].length : 0);
  if (formula && !/\d/.test(rest)) return formula[0];
  const number = finalAnswer(rest);
  return number ? fractionText(number) : "";
}

/** Up to a full stop, a line's end or a reason, but for those within a formula. */
function sentenceOf(text: string): string {
  const masked = text.replace(FORMULA, ({ length }) => "x".repeat(length));
  const end = /\.(?:\s|$)|\n|,? (?:because|since|as|which)\b/.exec(masked);
  return text.slice(0, end?.index);
}

/** Constants are given by value, so that most equal answers are spelled alike. */
function spelled(shape: Shape): string {
  switch (shape.kind) {
    case "expression":
      return constantText(shape.latex) ?? shape.latex.replaceAll(" ", "");
    case "text":
      return shape.text;
    case "sequence": {
      const [open, close] = shape.brackets.length === 2 ? shape.brackets : "[]";
      return `${open}${shape.items.map(spelled).join(", ")}${close}`;
    }
    case "set":
    case "union":
      return shape.items
        .map(spelled)
        .sort()
        .join(shape.kind === "set" ? ", " : " ∪ ");
    case "named":
      return spelled(shape.value);
    case "relation":
      return `${shape.left} ${shape.sign} ${shape.right}`;
  }
}
