/**
 * Finds the numbers in prose or LaTeX, with their exact values. The text is a
 * model's, so every pattern here must take time linear in its length.
 */

import { fromDecimal, type Rational } from "../rational.ts";

export interface Numeral {
  start: number;
  end: number;
  /** Null for what only looks like a number: `2,5`, `1/0`, the 3 of `2^3`. */
  value(): Rational | null;
}

/** BigInt is slower than linear, so a longer numeral has no value. */
const MAX_LENGTH = 1000;

const DECIMAL = String.raw`(?:(?<![\p{L}\d.)])\.)?\d(?:[\d.,]*\d)?(?:[eE][+-]?\d{1,3}(?!\d))?`;
const NUMERAL = new RegExp(
  String.raw`(?<whole>\d{1,9} (?=\d{1,9}/\d))?(?<top>${DECIMAL})(?: ?/ ?(?<bottom>-?${DECIMAL}))?`,
  "gu",
);
const WELL_FORMED =
  /^(\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/** A minus is a sign unless it follows an operand or stands apart, as a bullet. */
const SIGN = /(?:(?<![\d)%] ?|[A-Za-z-])-|[={] ?- )\p{Sc}?$/u;
const OPERATOR_BEFORE = /(?:\^|\*\*|\\sqrt(?:\[\d\])?|√|sqrt) ?[{(]?-?$/;
const OPERATOR_AFTER = /^(?: ?(?:\^|\\sqrt|\\pi\b|[√π])|[²³])/;

/** Full-width signs, `½` and dashes as ASCII writes them. */
export function plainSigns(text: string): string {
  return text
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[¼-¾⅐-⅞]/g, (fraction) => ` ${fraction.normalize("NFKC")}`)
    .replace(/[\u2010-\u2013\u2212]/g, "-")
    .replaceAll("\u2044", "/");
}

/** Rewrites the many spellings of a number into those that `numeralsIn` reads. */
export function plainText(text: string): string {
  return plainSigns(text)
    .replace(/\\([$%])|\{(,)\}/g, "$1$2")
    .replace(/\\!|\\(?:left|right)\b|\^\{?\\circ\}?/g, "")
    .replace(/(?<!\d)\*\*|\*\*(?!\d)/g, "")
    .replace(/(?<=[a-z]\}?)\^(?:[23]|\{[23]\})/g, "")
    .replace(/\\[,;: ]|[^\S\n]/g, " ")
    .replace(
      /(\d ?)?\\[dt]?frac ?(?:\{(-?[\d.,]+)\}|(\d)) ?(?:\{(-?[\d.,]+)\}|(\d))/g,
      (_, whole, a, b, c, d) =>
        `${whole ? `${whole} ` : ""}${a ?? b}/${c ?? d}`,
    )
    .replace(/ +/g, " ")
    .replace(/(?<![\d.,/])\d{1,3}(?: \d{3}){1,9}(?![\d/])/g, (grouped) =>
      grouped.replaceAll(" ", ""),
    );
}

/** The numerals of a `plainText`, in order. `start` leaves out the sign. */
export function* numeralsIn(text: string): Generator<Numeral> {
  for (const match of text.matchAll(NUMERAL)) {
    const start = match.index;
    const end = start + match[0].length;
    const value = (): Rational | null => {
      const before = text.slice(Math.max(0, start - 12), start);
      if (end - start > MAX_LENGTH || OPERATOR_BEFORE.test(before)) return null;
      if (OPERATOR_AFTER.test(text.slice(end, end + 8))) return null;
      const size = magnitude(match.groups ?? {});
      return size && SIGN.test(before) ? negated(size) : size;
    };
    yield { start, end, value };
  }
}

function negated({ numerator, denominator }: Rational): Rational {
  return { numerator: -numerator, denominator };
}

/** whole + top / bottom */
function magnitude({
  whole = "0",
  top = "",
  bottom = "1",
}: Record<string, string | undefined>): Rational | null {
  const a = decimal(top);
  const b = decimal(bottom.replace("-", ""));
  if (!a || !b || b.numerator === 0n) return null;
  const denominator = a.denominator * b.numerator;
  const numerator = BigInt(whole) * denominator + a.numerator * b.denominator;
  const value = { numerator, denominator };
  return bottom.startsWith("-") ? negated(value) : value;
}

function decimal(text: string): Rational | null {
  const match = WELL_FORMED.exec(text);
  if (!match) return null;
  const [, integer = "", fraction, exponent] = match;
  return fromDecimal(integer.replaceAll(",", ""), fraction, exponent);
}
