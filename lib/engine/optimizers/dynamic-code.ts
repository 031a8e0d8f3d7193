/**
 * The dynamic 8-bit code of bitsandbytes (Dettmers et al., arXiv 2110.02861), for
 * magnitudes from 0 to 1. Each of seven decades is cut into equal parts, twice as
 * many as the decade below has, and a code stands for a part's middle.
 *
 * Codes are found by arithmetic, which compiles to vector instructions where a
 * search of the table would not. They are whole numbers in float32.
 */

import { range } from "../../arrays.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";

const DECADES = 7;

/** A run of evenly spaced values. */
interface Run {
  firstCode: number;
  firstValue: number;
  spacing: number;
  /** Magnitudes above this are nearer to this run than to the one below. */
  threshold: number;
}

export class DynamicCode {
  /** The code of 1. */
  readonly top: number;
  readonly #runs: Run[] = [];

  /** `parts` is the lowest decade's: 1 leaves a bit for a sign, and 2 does not. */
  constructor(parts: 1 | 2) {
    let [firstCode, below] = [1, 0];
    const add = (firstValue: number, spacing: number, count: number): void => {
      const threshold = (below + firstValue) / 2;
      this.#runs.push({ firstCode, firstValue, spacing, threshold });
      firstCode += count;
      below = firstValue + (count - 1) * spacing;
    };
    for (const decade of range(DECADES)) {
      const start = 10 ** (decade - DECADES);
      const count = parts * 2 ** decade;
      const spacing = (9 * start) / count;
      add(start + spacing / 2, spacing, count);
    }
    this.top = firstCode;
    add(1, 1, 1);
  }

  /** The nearest code to each magnitude. */
  encode(magnitudes: Tensor): Tensor {
    const unrounded = this.#runs.reduce<Tensor>((lower, run, index) => {
      const { firstCode, firstValue, spacing, threshold } = run;
      const lastCode = (this.#runs[index + 1]?.firstCode ?? this.top + 1) - 1;
      const place = tf.mul(tf.sub(magnitudes, firstValue), 1 / spacing);
      const code = tf.minimum(tf.add(place, firstCode + 0.5), lastCode);
      const inRun = larger(code, firstCode);
      return tf.where(tf.less(threshold, magnitudes), inRun, lower);
    }, tf.zerosLike(magnitudes));
    return tf.cast(tf.cast(unrounded, "int32"), "float32");
  }

  decode(codes: Tensor): Tensor {
    return this.#runs.reduce<Tensor>((lower, run) => {
      const { firstCode, firstValue, spacing } = run;
      const value = tf.add(
        tf.mul(tf.sub(codes, firstCode), spacing),
        firstValue,
      );
      return tf.where(tf.less(codes, firstCode), lower, value);
    }, tf.zerosLike(codes));
  }
}

export function larger(a: Tensor, b: Tensor | number): Tensor {
  return tf.neg(tf.minimum(tf.neg(a), tf.neg(b)));
}
