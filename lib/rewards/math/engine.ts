/** The Compute Engine: it parses LaTeX, and has decimals and functions of any precision. */

import { ComputeEngine } from "@cortex-js/compute-engine";

export type Decimal = ReturnType<ComputeEngine["bignum"]>;

/** MathJSON: a number, a symbol, or an operator and its operands. */
export type Tree = number | string | { num: string } | [string, ...Tree[]];

export const DIGITS = 80;
export const engine: ComputeEngine = new ComputeEngine({ precision: DIGITS });

export function withDigits<T>(digits: number, work: () => T): T {
  engine.precision = digits;
  try {
    return work();
  } finally {
    engine.precision = DIGITS;
  }
}

/** What its parser would misread, or does not know. */
const REWRITES: [RegExp, string][] = [
  [/(?<![\w.}])(\d+) ?\\frac\{(\d+)\}\{(\d+)\}/g, "($1+\\frac{$2}{$3})"],
  [/(?<![\w.}])(\d+) (\d+)\/(\d+)/g, "($1+\\frac{$2}{$3})"],
  [
    /\\binom ?\{([^{}]*)\} ?\{([^{}]*)\}/g,
    "\\frac{($1)!}{($2)!\\cdot($1-($2))!}",
  ],
  [/(?<!\\lo)([a-zA-Z])_(?:(\w)|\{(\w+)\})/g, "\\mathrm{$1sub$2$3}"],
];

/** Null if it is not an expression. Nothing is simplified or computed. */
export function parse(latex: string): Tree | null {
  const source = REWRITES.reduce(
    (text, [pattern, known]) => text.replace(pattern, known),
    latex,
  );
  try {
    const tree = engine.parse(source, { canonical: false }).json as Tree;
    return /"(?:Error|Nothing)"/.test(JSON.stringify(tree)) ? null : tree;
  } catch {
    return null;
  }
}
