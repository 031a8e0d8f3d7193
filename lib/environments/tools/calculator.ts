/** A tool for exact arithmetic on fractions, with Python's precedence. */

import {
  abs,
  fromDecimal,
  lowestTerms,
  type Rational,
} from "../../rational.ts";
import type { Tool } from "../define.ts";

const ZERO: Rational = { numerator: 0n, denominator: 1n };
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

function evaluate(expression: string): Rational {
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

  function chain(operand: () => Rational, ...operators: string[]): Rational {
    let value = operand();
    for (let sign = take(...operators); sign; sign = take(...operators)) {
      value = apply(sign, value, operand());
    }
    return value;
  }
  const sum = (): Rational => chain(() => chain(factor, "*", "/"), "+", "-");
  function factor(): Rational {
    const sign = take("+", "-");
    if (sign) return apply(sign, ZERO, factor());
    const base = atom();
    return take("^") ? power(base, factor()) : base;
  }
  function atom(): Rational {
    if (take("(")) {
      const value = sum();
      if (take(")")) return value;
    } else if (/\d/.test(tokens[0] ?? "")) {
      const digits = String(tokens.shift()).replaceAll(",", "");
      const { numerator, denominator } = fromDecimal(...digits.split("."));
      return reduced(numerator, denominator);
    }
    throw unexpected();
  }

  const value = sum();
  if (tokens.length > 0) throw unexpected();
  return value;
}

function apply(
  sign: string,
  { numerator: a, denominator: b }: Rational,
  { numerator: c, denominator: d }: Rational,
): Rational {
  if (sign === "*") return reduced(a * c, b * d);
  if (sign === "/") return reduced(a * d, b * c);
  return reduced(a * d + (sign === "+" ? c : -c) * b, b * d);
}

function power(
  { numerator: a, denominator: b }: Rational,
  { numerator: exponent, denominator }: Rational,
): Rational {
  if (denominator !== 1n) throw new Mistake("an exponent must be whole");
  const times = abs(exponent);
  if (times * BigInt(digitsOf(a, b)) > 4 * MAX_DIGITS) throw tooLarge();
  const [up, down] = [a ** times, b ** times];
  return exponent < 0n ? reduced(down, up) : reduced(up, down);
}

function reduced(numerator: bigint, denominator: bigint): Rational {
  if (denominator === 0n) throw new Mistake("division by zero");
  if (digitsOf(numerator, denominator) > MAX_DIGITS) throw tooLarge();
  return lowestTerms(numerator, denominator);
}

/** A decimal, with the fraction before it unless the decimal is exact. */
function written({ numerator, denominator }: Rational): string {
  if (denominator === 1n) return String(numerator);
  const scale = 10n ** BigInt(SHOWN_DIGITS);
  const scaled = abs(numerator) * scale;
  const digits = String((2n * scaled + denominator) / (2n * denominator));
  const padded = digits.padStart(SHOWN_DIGITS + 1, "0");
  const decimal = `${numerator < 0n ? "-" : ""}${padded.slice(0, -SHOWN_DIGITS)}.${padded.slice(-SHOWN_DIGITS)}`;
  return scaled % denominator === 0n
    ? decimal.replace(/0+$/, "")
    : `${numerator}/${denominator}, about ${decimal}`;
}

function digitsOf(...values: bigint[]): number {
  return Math.max(...values.map((value) => String(abs(value)).length));
}

function tooLarge(): Mistake {
  return new Mistake("the numbers grow too large");
}
