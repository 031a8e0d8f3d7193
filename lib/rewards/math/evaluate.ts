/**
 * An expression's value at one point. It goes a node at a time, so that a tower of
 * powers is given up at once, and so that the precision it needs is known.
 */

import { at } from "../../arrays.ts";
import type { Budget } from "./budget.ts";
import {
  type Complex,
  complex,
  modulus,
  negated,
  over,
  plus,
  power,
  squareRoot,
  times,
} from "./complex.ts";
import { Decimal, type Tree } from "./compute-engine.ts";

/** Nothing above 10 to this power, or below its inverse, is computed. */
const MAX_SCALE = 1500;
const MAX_FACTORIAL = 650;
/** Digits at the end of a result that may be rounding. */
const NOISE = 10;

/** Of real numbers, by MathJSON's names. */
const FUNCTIONS: Record<string, (x: Decimal, base?: Decimal) => Decimal> = {
  Sin: (x) => snapped(x.sin()),
  Cos: (x) => snapped(x.cos()),
  Tan: (x) => snapped(x.sin()).div(snapped(x.cos())),
  Cot: (x) => snapped(x.cos()).div(snapped(x.sin())),
  Sec: (x) => snapped(x.cos()).pow(-1),
  Csc: (x) => snapped(x.sin()).pow(-1),
  Arcsin: (x) => x.asin(),
  Arccos: (x) => x.acos(),
  Arctan: (x) => x.atan(),
  Ln: (x) => snapped(x.ln()),
  Lb: (x) => x.log(2),
  Lg: (x) => x.log(10),
  Log: (x, base) => x.log(base ?? 10),
  Floor: (x) => x.toSignificantDigits(Decimal.precision - NOISE).floor(),
  Ceil: (x) => x.toSignificantDigits(Decimal.precision - NOISE).ceil(),
};

export class Evaluation {
  /** The largest power of ten, up or down, that any value has had. */
  scale = 0;
  hasVariables = false;
  /** A root was taken of a negative number. */
  leftTheReals = false;
  readonly #variable: (name: string) => number;
  readonly #budget: Budget;

  constructor(variable: (name: string) => number, budget: Budget) {
    this.#budget = budget;
    this.#variable = variable;
  }

  /** Null where it has none, or none that can be computed. */
  valueOf(tree: Tree): Complex | null {
    try {
      return this.#checked(tree);
    } catch {
      return null;
    }
  }

  #checked(tree: Tree): Complex {
    const value = Array.isArray(tree) ? this.#applied(tree) : this.#leaf(tree);
    const scale = Math.max(Math.abs(value.re.e), Math.abs(value.im.e));
    if (!(scale <= MAX_SCALE)) throw new RangeError("Too large or too small.");
    this.scale = Math.max(this.scale, scale);
    return value;
  }

  #leaf(tree: Exclude<Tree, unknown[]>): Complex {
    if (typeof tree === "number") return complex(tree);
    if (typeof tree !== "string") return complex(tree.num);
    if (tree === "Pi") return complex(new Decimal(-1).acos());
    if (/^(?:e|ExponentialE)$/.test(tree)) {
      this.#budget.spend("series");
      return complex(new Decimal(1).exp());
    }
    if (/^(?:i|ImaginaryUnit)$/.test(tree)) return complex(0, 1);
    if (/^[A-Z]\w+$/.test(tree) && !tree.includes("sub")) {
      throw new RangeError(`${tree} is not a number.`);
    }
    this.hasVariables = true;
    return complex(this.#variable(tree));
  }

  #applied([operator, ...operands]: [string, ...Tree[]]): Complex {
    const values = operands.map((operand) => this.#checked(operand));
    const [a, b = complex(Number.NaN)] = [at(values, 0), values[1]];
    this.#budget.spend("arithmetic", values.length);
    switch (operator) {
      case "Add":
        return values.reduce(sum);
      case "Subtract":
        return sum(a, negated(b));
      case "Negate":
        return negated(a);
      case "Multiply":
      case "InvisibleOperator":
        return values.reduce((x, y) => cleaned(times(x, y)));
      case "Divide":
      case "Rational":
        return cleaned(over(a, b));
      case "Delimiter":
        return a;
      case "Abs":
        return complex(modulus(a));
      case "Sqrt":
        this.leftTheReals ||= a.re.isNeg();
        this.#budget.spend(a.im.isZero() ? "arithmetic" : "angle", 4);
        return squareRoot(a);
      case "Root":
        return a.im.isZero() && a.re.isNeg() && b.re.mod(2).eq(1)
          ? negated(this.#power(negated(a), over(complex(1), b)))
          : this.#power(a, over(complex(1), b));
      case "Power":
        return this.#power(a, b);
      case "Exp":
        return this.#power(this.#leaf("e"), a);
      case "Factorial":
        return factorial(a);
      default:
        this.#budget.spend(operator.startsWith("Arc") ? "angle" : "series");
        return ofReals(operator, values);
    }
  }

  #power(base: Complex, exponent: Complex): Complex {
    const scale = modulus(exponent).times(Math.abs(powerOfTen(modulus(base))));
    if (scale.gt(MAX_SCALE)) {
      throw new RangeError("Too large or too small.");
    }
    this.leftTheReals ||= base.re.isNeg() && !exponent.re.isInteger();
    const whole = exponent.im.isZero() && exponent.re.isInteger();
    const real = base.im.isZero() && exponent.im.isZero();
    const digits = Math.max(1, exponent.re.e + 1);
    if (whole && (real || exponent.re.isPos())) {
      this.#budget.spend("arithmetic", real ? digits : 20 * digits);
    } else {
      this.#budget.spend(real && !base.re.isNeg() ? "series" : "angle", 2);
    }
    return cleaned(power(base, exponent));
  }
}

/** Roughly its logarithm, also beyond a double's range. 0 for 0. */
function powerOfTen(size: Decimal): number {
  if (size.isZero()) return 0;
  return size.e + Math.log10(size.div(`1e${size.e}`).toNumber());
}

function sum(a: Complex, b: Complex): Complex {
  return cleaned(plus(a, b), a);
}

/** What is only rounding, beside `other`, becomes 0. */
function cleaned(value: Complex, other: Complex = value): Complex {
  const sizes = [other.re, other.im].filter((part) => !part.isZero());
  const floor =
    Math.max(...sizes.map(({ e }) => e)) - Decimal.precision + NOISE;
  const { re, im } = value;
  return complex(re.e < floor ? 0 : re, im.e < floor ? 0 : im);
}

function factorial({ re, im }: Complex): Complex {
  if (!im.isZero() || !re.isInteger() || re.lt(0) || re.gt(MAX_FACTORIAL)) {
    throw new RangeError("It has no factorial that can be computed.");
  }
  let product = 1n;
  for (let factor = 2; re.gte(factor); factor++) product *= BigInt(factor);
  return complex(String(product));
}

function snapped(value: Decimal): Decimal {
  return cleaned(complex(value), complex(1)).re;
}

function ofReals(operator: string, values: Complex[]): Complex {
  const apply = FUNCTIONS[operator];
  if (apply && values.every(({ im }) => im.isZero())) {
    return complex(apply(at(values, 0).re, values[1]?.re));
  }
  throw new RangeError(`${operator} cannot be computed.`);
}
