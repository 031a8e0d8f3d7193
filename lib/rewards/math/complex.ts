/** Complex numbers, as pairs of decimals. */

import { Decimal, type Real } from "./compute-engine.ts";

export interface Complex {
  re: Decimal;
  im: Decimal;
}

export function complex(re: Real, im: Real = 0): Complex {
  return { re: new Decimal(re), im: new Decimal(im) };
}

export function plus(a: Complex, b: Complex): Complex {
  return complex(a.re.plus(b.re), a.im.plus(b.im));
}

export function negated({ re, im }: Complex): Complex {
  return complex(re.neg(), im.neg());
}

export function times(a: Complex, b: Complex): Complex {
  if (a.im.isZero() && b.im.isZero()) return complex(a.re.times(b.re));
  return complex(
    a.re.times(b.re).minus(a.im.times(b.im)),
    a.re.times(b.im).plus(a.im.times(b.re)),
  );
}

export function over(a: Complex, b: Complex): Complex {
  if (b.im.isZero()) return complex(a.re.div(b.re), a.im.div(b.re));
  const conjugate = complex(b.re, b.im.neg());
  return over(times(a, conjugate), complex(times(b, conjugate).re));
}

export function modulus({ re, im }: Complex): Decimal {
  return im.isZero() ? re.abs() : re.pow(2).plus(im.pow(2)).sqrt();
}

export function squareRoot(a: Complex): Complex {
  if (!a.im.isZero()) return power(a, complex(0.5));
  const root = a.re.abs().sqrt();
  return a.re.isNeg() ? complex(0, root) : complex(root);
}

/** The principal value. */
export function power(base: Complex, exponent: Complex): Complex {
  const whole = exponent.re.isInteger();
  if (base.im.isZero() && exponent.im.isZero() && (whole || !base.re.isNeg())) {
    return complex(base.re.pow(exponent.re));
  }
  if (whole && exponent.im.isZero() && exponent.re.isPos()) {
    if (exponent.re.isZero()) return complex(1);
    const half = power(base, complex(exponent.re.divToInt(2)));
    const square = times(half, half);
    return exponent.re.mod(2).isZero() ? square : times(square, base);
  }
  const cosine = base.re.div(modulus(base)).clamp(-1, 1);
  const angle = cosine.acos().times(base.im.lt(0) ? -1 : 1);
  const { re, im } = times(exponent, complex(modulus(base).ln(), angle));
  return times(complex(re.exp()), complex(im.cos(), im.sin()));
}
