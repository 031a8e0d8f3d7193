/**
 * Whether two expressions are equal: at each of several fixed points, and to so
 * many digits that no rounded decimal, and no neighbour of a huge number, passes.
 */

import { createHash } from "node:crypto";
import { Budget } from "./budget.ts";
import { type Complex, modulus, negated, plus, times } from "./complex.ts";
import { DIGITS, parse, withDigits } from "./compute-engine.ts";
import { Evaluation } from "./evaluate.ts";

/** Where a variable's value is drawn from. Whole ones serve `n!` and `(-1)^n`. */
const RANGES = [
  { from: 1, to: 3 },
  { from: -3, to: -1 },
  { from: 0.1, to: 0.9 },
  { from: -1, to: 1 },
  { from: 11, to: 19 },
  { from: -19, to: -11 },
  { from: 5, to: 9, whole: true },
  { from: 10, to: 16, whole: true },
  { from: 17, to: 25, whole: true },
];
const ENOUGH_POINTS = 2;
const SPARE_DIGITS = 50;

export function equalExpressions(a: string, b: string): boolean {
  if (a === b) return true;
  const agreed = atEachPoint([a, b], near);
  return agreed ?? sameTree(a, b);
}

/** Whether `a = 0` and `b = 0` are one equation: each is a multiple of the other. */
export function proportional(a: string, b: string, positive: boolean): boolean {
  const seen: [Complex, Complex][] = [];
  const agreed = atEachPoint([a, b], (x, y) => {
    const [zero, otherZero] = [x, y].map((value) => modulus(value).isZero());
    if (zero || otherZero) return zero === otherZero;
    if (positive && x.re.isNeg() !== y.re.isNeg()) return false;
    const [p, q] = seen[0] ?? [x, y];
    seen.push([x, y]);
    return near(times(x, q), times(y, p), DIGITS / 2);
  });
  return agreed === true && seen.length >= ENOUGH_POINTS;
}

/** A constant's value as text, the same however it was written. Else null. */
export function constantText(latex: string): string | null {
  const tree = parse(latex);
  const evaluation = new Evaluation(() => Number.NaN, new Budget());
  const value = tree === null ? null : evaluation.valueOf(tree);
  if (!value) return null;
  const [re, im] = [value.re, value.im].map((part) =>
    part.toSignificantDigits(20).toString(),
  );
  return value.im.isZero() ? `${re}` : `${re}+${im}i`.replace("+-", "-");
}

/** `digits` is how many of the values' digits can be trusted. */
type Test = (x: Complex, y: Complex, digits: number) => boolean;

/** Null if they have values at too few points. */
function atEachPoint(pair: [string, string], test: Test): boolean | null {
  const [a = null, b = null] = pair.map(parse);
  if (a === null || b === null) return null;
  const literals = pair.join(" ").match(/[\d.]+/g) ?? [];
  const longest = Math.max(0, ...literals.map(({ length }) => length));
  const budget = new Budget();
  let agreed = 0;
  for (const index of RANGES.keys()) {
    const evaluation = new Evaluation((name) => valueAt(index, name), budget);
    const values = (): (Complex | null)[] =>
      [a, b].map((tree) => evaluation.valueOf(tree));
    const first = values();
    // The larger the values on the way, the closer two unequal results can lie.
    const scale = Math.max(evaluation.scale, longest);
    const digits = Math.max(DIGITS, 3 * scale + SPARE_DIGITS);
    const result = withDigits(digits, () => {
      const [x, y] = digits > DIGITS ? values() : first;
      if (evaluation.hasVariables && evaluation.leftTheReals) return null;
      return x && y ? test(x, y, digits - scale - SPARE_DIGITS / 2) : null;
    });
    if (result === false || !evaluation.hasVariables) return result;
    if (result) agreed++;
  }
  return agreed >= ENOUGH_POINTS ? true : null;
}

function near(x: Complex, y: Complex, digits: number): boolean {
  return modulus(plus(x, negated(y))).lte(modulus(x).times(`1e${-digits}`));
}

function valueAt(index: number, name: string): number {
  const { from = 0, to = 0, whole } = RANGES[index] ?? {};
  const hash = createHash("sha256").update(`${index} ${name}`).digest();
  const value = from + ((to - from) * hash.readUInt32LE()) / 2 ** 32;
  return Number(value.toFixed(whole ? 0 : 6));
}

/** For what has no value, such as infinity or a tower of powers. */
function sameTree(a: string, b: string): boolean {
  const [x, y] = [a, b].map((latex) => parse(latex.replace(/^\+ ?/, "")));
  return x !== null && JSON.stringify(x) === JSON.stringify(y);
}
