/** Exact fractions, for comparing answers and for the calculator. */

/** The denominator is positive. It need not be in lowest terms. */
export interface Rational {
  numerator: bigint;
  denominator: bigint;
}

export function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function equal(a: Rational, b: Rational): boolean {
  return a.numerator * b.denominator === b.numerator * a.denominator;
}

/** `denominator` may be negative, but not 0. */
export function lowestTerms(numerator: bigint, denominator: bigint): Rational {
  let [a, b] = [abs(numerator), abs(denominator)];
  while (b > 0n) [a, b] = [b, a % b];
  const divisor = denominator < 0n ? -a : a;
  return { numerator: numerator / divisor, denominator: denominator / divisor };
}

/** The value of `WHOLE.DECIMALSeEXPONENT`. Only `whole` may have a sign. */
export function fromDecimal(
  whole = "",
  decimals = "",
  exponent = "0",
): Rational {
  const digits = BigInt(whole + decimals);
  const power = BigInt(Number(exponent) - decimals.length);
  return power < 0n
    ? { numerator: digits, denominator: 10n ** -power }
    : { numerator: digits * 10n ** power, denominator: 1n };
}

/** In lowest terms, as `-7` or `3/4`. */
export function fractionText(value: Rational): string {
  const { numerator, denominator } = lowestTerms(
    value.numerator,
    value.denominator,
  );
  return denominator === 1n ? `${numerator}` : `${numerator}/${denominator}`;
}
