/** The shape of an answer: its sets, tuples and relations, down to expressions. */

import { at } from "../../arrays.ts";
import { depthsOf, split, withoutUnit } from "./latex.ts";

export type Shape =
  | { kind: "expression"; latex: string; percent?: boolean; base?: string }
  | { kind: "text"; text: string }
  /** A tuple, an interval or a matrix's row, as `brackets` such as "(]" say. */
  | { kind: "sequence"; brackets: string; items: Shape[] }
  | { kind: "set" | "union"; items: Shape[] }
  /** `x = 5`, `x \in [0, 1]` or `x > 2`. */
  | { kind: "named"; name: string; value: Shape }
  | { kind: "relation"; sign: string; left: string; right: string };

const LIST = /,? (?:and|or) |[,;]/;
const RELATION = /[=<>]|\\(?:[lg]e|neq?|in)(?![a-z])/;
const SYMBOL = String.raw`(?:[a-zA-Z]|\\(?!pi|infty)[a-z]+)(?:_\w|_\{\w+\})?`;
const VARIABLE = new RegExp(`^${SYMBOL}$`);
const NAME = new RegExp(
  String.raw`^(?:${SYMBOL}(?:\^\{-1\}|')?(?:\([\w, ]+\))?|\([a-z, ]+\)|(?:m? ?\\angle )?[A-Z]{1,3}|\\text\{.*\})$`,
);
const MATRIX =
  /^[([]? ?\\begin\{([pb]?matrix|array)\}(?:\{[lcr]+\})?(.*)\\end\{\1\} ?[)\]]?$/;
const THOUSANDS = /^-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?![\d,])[^,]*$/;
/** Letters are a word unless they are the usual names of variables. */
const WORDS =
  /^(?:\\text\{[^{}]*\}|no|(?![a-dp-rx-z]+$)[a-z]{3,}(?: [a-z]+)*)$/i;
const CLOCK = /^\d+:\d\d ?(?:\\text\{ ?)?[ap]\.?m/i;
const LETTERED = /^(?:\\text\{)?\(([A-E])\) ?\}? ?([^ }].*)$/;
const FLIPPED: Record<string, string> = { ">": "<", "\\ge": "\\le" };

/** Each way to read a `plainLatex`: `100,200` is also a list, and `(B) 12` also B. */
export function shapesOf(latex: string): Shape[] {
  const [, letter, chosen] = LETTERED.exec(latex) ?? [];
  if (letter && chosen) return [...shapesOf(chosen), textOf(letter)];
  const grouped = THOUSANDS.test(latex.replace(/^[a-z] ?= ?/, ""));
  const readings = grouped ? [latex.replaceAll(",", ""), latex] : [latex];
  return readings.map(shapeOf);
}

function shapeOf(latex: string): Shape {
  const { parts, separators } = split(latex, LIST);
  const items = parts.flatMap(signsOf).map(itemOf);
  if (items.length === 1) return at(items, 0);
  const values = items.map((item) =>
    item.kind === "named" ? item.value : item,
  );
  const ranges =
    separators.every((word) => word.endsWith("or")) &&
    parts.every((part) => /[<>]|\\(?:[lg]e|in)(?![a-z])/.test(part));
  return ranges ? { kind: "union", items: values } : { kind: "set", items };
}

/** `1 \pm \sqrt{2}` is two answers. A set does this for its own items. */
function signsOf(latex: string): string[] {
  if (!/\\(?:pm|mp)/.test(latex) || latex.includes("\\{")) return [latex];
  return ["+-", "-+"].map(([upper = "", lower = ""]) =>
    latex.replace(/\\pm ?/g, upper).replace(/\\mp ?/g, lower),
  );
}

function itemOf(given: string): Shape {
  const estimates = split(given, /\\approx/).parts;
  const lead = at(estimates, 0);
  const latex =
    lead && !NAME.test(lead) ? lead : estimates.filter(Boolean).join("=");
  const { parts, separators } = split(latex, RELATION);
  if (parts.length > 1) return relationOf(parts, separators) ?? textOf(latex);

  const united = split(latex, /\\cup|(?<=[)\]]) ?U ?(?=[([])/).parts;
  if (united.length > 1) return { kind: "union", items: united.map(itemOf) };
  const cells = MATRIX.exec(latex)?.[2];
  if (cells !== undefined) return matrixOf(cells);

  const [, open = "", inside = "", close] =
    /^(\\?\{|[([])(.*?)(\\?\}|[)\]])$/.exec(latex) ?? [];
  if (open && depthsOf(inside).every((depth) => depth >= 0)) {
    const items = inside.trim() ? split(inside, /,/).parts : [];
    if (open.endsWith("{")) {
      return { kind: "set", items: items.flatMap(signsOf).map(itemOf) };
    }
    if (items.length > 1) return sequence(open + close, items.map(itemOf));
  }
  return leafOf(latex);
}

function leafOf(given: string): Shape {
  if (WORDS.test(given) || CLOCK.test(given)) {
    return textOf(given);
  }
  const bare = withoutUnit(given).trim();
  const [, digits, base] = /^(\d[\dA-F]*)_\{?(\d+)\}?$/.exec(bare) ?? [];
  if (digits) return { kind: "expression", latex: digits, base };
  const latex = bare.replace(/ ?\\?%$/, "");
  return { kind: "expression", latex, percent: latex !== bare };
}

export function textOf(latex: string): Shape & { kind: "text" } {
  const text = latex
    .replace(/\\text\{([^{}]*)\}/g, "$1")
    .replace(/ |(?<=[a-z])\./gi, "");
  return { kind: "text", text: text.replace(/^\((\w)\)$/, "$1").toLowerCase() };
}

function sequence(brackets: string, items: Shape[]): Shape {
  return { kind: "sequence", brackets, items };
}

/** A single column or row is a tuple. */
function matrixOf(cells: string): Shape {
  const rows = split(cells, /;/)
    .parts.filter(Boolean)
    .map((row) => split(row, /&/).parts.map(itemOf));
  if (rows.length === 1) return sequence("&", rows.flat());
  return rows.every((row) => row.length === 1)
    ? sequence("()", rows.flat())
    : sequence(
        ";",
        rows.map((row) => sequence("&", row)),
      );
}

function relationOf(parts: string[], signs: string[]): Shape | null {
  const [left = "", right = ""] = [parts[0], parts.at(-1)];
  const sign = at(signs, 0);
  if (signs.every((one) => one in FLIPPED)) {
    const flipped = signs.map((one) => FLIPPED[one] ?? one);
    return relationOf(parts.toReversed(), flipped.toReversed());
  }
  if (signs.every((one) => one === "<" || one === "\\le")) {
    const range = rangeOf(parts, signs);
    if (range || parts.length > 2) return range;
  } else if (signs.every((one) => one === "=" || one === "\\in")) {
    if (NAME.test(left))
      return { kind: "named", name: left, value: itemOf(right) };
  } else if (parts.length > 2) return null;
  return { kind: "relation", sign: sign.replace("neq", "ne"), left, right };
}

/** `parts` rise. One of them must be a variable, and the others have none. */
function rangeOf(parts: string[], signs: string[]): Shape | null {
  const place = parts.findIndex((part) => VARIABLE.test(part));
  const bounds = parts.filter((_, index) => index !== place);
  const constant = !/(?<![\\a-z])[a-df-z]/i.test(bounds.join(" "));
  if (place < 0 || place > 1 || parts.length > place + 2 || !constant)
    return null;
  const open = signs[place - 1] === "\\le" ? "[" : "(";
  const close = signs[place] === "\\le" ? "]" : ")";
  const ends = [parts[place - 1] ?? "-\\infty", parts[place + 1] ?? "\\infty"];
  const value = sequence(open + close, ends.map(itemOf));
  return { kind: "named", name: at(parts, place), value };
}
