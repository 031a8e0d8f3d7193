/**
 * An expression's value at one point. It goes a node at a time, so that a tower of
 * powers is given up at once, and so that the precision it needs is known.
 */

import { at } from "../../arrays.ts";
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
import { engine, type Tree } from "./engine.ts";

/** Nothing above 10 to this power, or below its inverse, is computed. */
const MAX_SCALE = 1500;
const MAX_FACTORIAL = 650;
/** Digits at the end of a result that may be rounding. */
const NOISE = 10;

/** Of real numbers. The engine computes these. */
const FUNCTIONS =
  /^(?:(?:Sin|Cos|Tan)h?|Cot|Sec|Csc|Arc(?:sin|cos|tan)|Exp|L[bgn]|Log|Floor|Ceil)$/;

export class Evaluation {
  /** The largest power of ten, up or down, that any value has had. */
  scale = 0;
  hasVariables = false;
  /** A root was taken of a negative number. */
  leftTheReals = false;
  readonly #variable: (name: string) => number;

  constructor(variable: (name: string) => number) {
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
    if (tree === "Pi") return complex(engine.bignum(-1).acos());
    if (/^(?:e|ExponentialE)$/.test(tree))
      return complex(engine.bignum(1).exp());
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
        return squareRoot(a);
      case "Root":
        return a.im.isZero() && a.re.isNeg() && b.re.mod(2).eq(1)
          ? negated(this.#power(negated(a), over(complex(1), b)))
          : this.#power(a, over(complex(1), b));
      case "Power":
        return this.#power(a, b);
      case "Factorial":
        return factorial(a);
      default:
        return ofReals(operator, values);
    }
  }

  #power(base: Complex, exponent: Complex): Complex {
    const size = modulus(base);
    const log = size.isZero()
      ? 0
      : Math.abs(size.e + Math.log10(size.div(`1e${size.e}`).toNumber()));
    if (modulus(exponent).times(log).gt(MAX_SCALE) || exponent.re.e > NOISE) {
      throw new RangeError("Too large or too small.");
    }
    this.leftTheReals ||= base.re.isNeg() && !exponent.re.isInteger();
    return cleaned(power(base, exponent));
  }
}

function sum(a: Complex, b: Complex): Complex {
  return cleaned(plus(a, b), a);
}

/** What is only rounding, beside `other`, becomes 0. */
function cleaned(value: Complex, other: Complex = value): Complex {
  const sizes = [other.re, other.im].filter((part) => !part.isZero());
  const floor = Math.max(...sizes.map(({ e }) => e)) - engine.precision + NOISE;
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

function ofReals(operator: string, values: Complex[]): Complex {
  const usable = values.every(
    ({ re, im }) => im.isZero() && re.e < MAX_FACTORIAL,
  );
  if (FUNCTIONS.test(operator) && usable) {
    const operands = values.map(({ re }) => engine.number(re));
    const { bignumRe, re, im } = engine.function(operator, operands).N();
    if (!im) return cleaned(complex(bignumRe ?? re ?? Number.NaN), complex(1));
  }
  throw new RangeError(`${operator} cannot be computed.`);
}
