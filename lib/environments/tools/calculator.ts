/** A tool for exact arithmetic on fractions, with Python's precedence. */

import type { Tool } from "../define.ts";

/** A numerator, and a positive denominator. */
type Fraction = [bigint, bigint];

const MAX_CHARACTERS = 500;
const MAX_DIGITS = 1000;
const SHOWN_DIGITS = 12;
const TOKEN = /\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d*\.\d+|\d+|\*\*|\S/g;
const SPELLINGS = new Map([
  ["**", "^"],
  ["×", "*"],
  ["÷", "/"],
  ["−", "-"],
]);

class Mistake extends Error {}

export const calculatorTool: Tool = {
  name: "calculator",
  description: "Works out an expression of numbers, + - * / ^ and brackets.",
  parameters: {
    type: "object",
    properties: {
      expression: { type: "string", description: "Such as (2 + 3) * 4." },
    },
    required: ["expression"],
  },
  call({ expression }): string {
    try {
      return written(evaluate(String(expression)));
    } catch (error) {
      if (error instanceof Mistake) return `Error: ${error.message}.`;
      throw error;
    }
  },
};

function evaluate(expression: string): Fraction {
  if (expression.length > MAX_CHARACTERS) {
    throw new Mistake(`an expression has at most ${MAX_CHARACTERS} characters`);
  }
  const tokens = (expression.match(TOKEN) ?? []).map(
    (token) => SPELLINGS.get(token) ?? token,
  );
  const take = (...wanted: string[]): string | undefined =>
    wanted.includes(tokens[0] ?? "") ? tokens.shift() : undefined;
  const unexpected = (): Mistake =>
    new Mistake(tokens[0] ? `unexpected "${tokens[0]}"` : "it ends too soon");

  function chain(operand: () => Fraction, ...operators: string[]): Fraction {
    let value = operand();
    for (let sign = take(...operators); sign; sign = take(...operators)) {
      value = apply(sign, value, operand());
    }
    return value;
  }
  const sum = (): Fraction => chain(() => chain(factor, "*", "/"), "+", "-");
  function factor(): Fraction {
    const sign = take("+", "-");
    if (sign) return apply(sign, [0n, 1n], factor());
    const base = atom();
    return take("^") ? power(base, factor()) : base;
  }
  function atom(): Fraction {
    if (take("(")) {
      const value = sum();
      if (take(")")) return value;
    } else if (/\d/.test(tokens[0] ?? "")) {
      const digits = String(tokens.shift()).replaceAll(",", "");
      const [whole, decimals = ""] = digits.split(".");
      return reduced(BigInt(whole + decimals), 10n ** BigInt(decimals.length));
    }
    throw unexpected();
  }

  const value = sum();
  if (tokens.length > 0) throw unexpected();
  return value;
}

function apply(sign: string, [a, b]: Fraction, [c, d]: Fraction): Fraction {
  if (sign === "*") return reduced(a * c, b * d);
  if (sign === "/") return reduced(a * d, b * c);
  return reduced(a * d + (sign === "+" ? c : -c) * b, b * d);
}

function power([a, b]: Fraction, [exponent, denominator]: Fraction): Fraction {
  if (denominator !== 1n) throw new Mistake("an exponent must be whole");
  const times = size(exponent);
  if (times * BigInt(digitsOf(a, b)) > 4 * MAX_DIGITS) throw tooLarge();
  const [up, down] = [a ** times, b ** times];
  return exponent < 0n ? reduced(down, up) : reduced(up, down);
}

function reduced(numerator: bigint, denominator: bigint): Fraction {
  if (denominator === 0n) throw new Mistake("division by zero");
  if (digitsOf(numerator, denominator) > MAX_DIGITS) throw tooLarge();
  let [a, b] = [size(numerator), size(denominator)];
  while (b > 0n) [a, b] = [b, a % b];
  const divisor = denominator < 0n ? -a : a;
  return [numerator / divisor, denominator / divisor];
}

/** A decimal, with the fraction before it unless the decimal is exact. */
function written([numerator, denominator]: Fraction): string {
  if (denominator === 1n) return String(numerator);
  const scale = 10n ** BigInt(SHOWN_DIGITS);
  const scaled = size(numerator) * scale;
  const digits = String((2n * scaled + denominator) / (2n * denominator));
  const padded = digits.padStart(SHOWN_DIGITS + 1, "0");
  const decimal = `${numerator < 0n ? "-" : ""}${padded.slice(0, -SHOWN_DIGITS)}.${padded.slice(-SHOWN_DIGITS)}`;
  return scaled % denominator === 0n
    ? decimal.replace(/0+$/, "")
    : `${numerator}/${denominator}, about ${decimal}`;
}

function size(value: bigint): bigint {
  return value < 0n ? -value : value;
}

function digitsOf(...values: bigint[]): number {
  return Math.max(...values.map((value) => String(size(value)).length));
}

function tooLarge(): Mistake {
  return new Mistake("the numbers grow too large");
}
