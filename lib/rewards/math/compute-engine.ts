/**
 * The Compute Engine parses LaTeX, and brings decimals of any precision. Its own
 * evaluation is not used, since it takes a small value for 0 and has only a double's
 * precision for complex numbers.
 */

import { ComputeEngine } from "@cortex-js/compute-engine";

export type Decimal = ReturnType<ComputeEngine["bignum"]>;
export type Real = Decimal | number | string;

/** MathJSON: a number, a symbol, or an operator and its operands. */
export type Tree = number | string | { num: string } | [string, ...Tree[]];

interface DecimalClass {
  new (value: Real): Decimal;
  precision: number;
  rounding: number;
  clone(settings: { precision: number }): DecimalClass;
}

interface Parser {
  parseExpression(until?: object): Tree | null;
}

export const DIGITS = 80;

const engine = new ComputeEngine({ precision: DIGITS });

/**
 * The parser backtracks, and on `[[[[[[1` takes exponential time. So what follows
 * this command gets a number of steps. Seconds would make a score the machine's.
 */
const BOUNDED = "\\bounded";
const STEPS_A_CHARACTER = 8;
let stepsLeft = 0;

engine.latexDictionary = [
  // These would read `x--1` as C does.
  ...engine.latexDictionary.filter(({ name = "" }) => !/crement$/.test(name)),
  {
    kind: "expression",
    latexTrigger: BOUNDED,
    parse(parser: Parser) {
      const step = parser.parseExpression.bind(parser);
      parser.parseExpression = (until) => {
        if (--stepsLeft < 0) throw new RangeError("Too many steps.");
        return step(until);
      };
      return parser.parseExpression();
    },
  },
];

export const Decimal: DecimalClass = (
  engine.bignum(0).constructor as DecimalClass
).clone({ precision: DIGITS });

export function withDigits<T>(digits: number, work: () => T): T {
  const { rounding } = Decimal;
  Decimal.precision = digits;
  try {
    return work();
  } finally {
    Decimal.precision = DIGITS;
    // A function that throws leaves its own behind, for every later reply.
    Decimal.rounding = rounding;
  }
}

/** What its parser would misread, round, or does not know. */
const REWRITES: [RegExp, string][] = [
  [/(?<![\w.}])(\d+) ?\\frac\{(\d+)\}\{(\d+)\}/g, "($1+\\frac{$2}{$3})"],
  [/(?<![\w.}])(\d+) (\d+)\/(\d+)/g, "($1+\\frac{$2}{$3})"],
  [
    /\\binom ?\{([^{}]*)\} ?\{([^{}]*)\}/g,
    "\\frac{($1)!}{($2)!\\cdot($1-($2))!}",
  ],
  [/(?<!\\lo)([a-zA-Z])_(?:(\w)|\{(\w+)\})/g, "\\mathrm{$1sub$2$3}"],
];
const REPEATING = /(\d*)\.(\d*) ?\\(?:overline|bar) ?(?:\{(\d+)\}|(\d))/g;

/** Null if it is not an expression. Nothing is simplified or computed. */
export function parse(latex: string): Tree | null {
  const source = REWRITES.reduce(
    (text, [pattern, known]) => text.replace(pattern, known),
    latex,
  ).replace(REPEATING, (_, whole, fixed, braced, period = braced) => {
    const nines = "9".repeat(period.length) + "0".repeat(fixed.length);
    return `(${whole || 0}.${fixed}0+\\frac{${period}}{${nines}})`;
  });
  // The parser would join `1 2` into 12.
  if (/(?<![_^])\d \d/.test(source)) return null;
  stepsLeft = STEPS_A_CHARACTER * source.length;
  try {
    const tree = engine.parse(`${BOUNDED} ${source}`, { canonical: false })
      .json as Tree;
    return /"(?:Error|Nothing)"/.test(JSON.stringify(tree)) ? null : tree;
  } catch {
    return null;
  }
}
