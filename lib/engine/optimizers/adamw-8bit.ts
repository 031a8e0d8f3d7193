/**
 * AdamW with its moments held at 8 bits, as bitsandbytes holds them: a byte for
 * each value, and the largest magnitude of each block of 256 in float32. Only a
 * compiled program can read or make the bytes.
 */

import type { Executor } from "../executor.ts";
import { convert } from "../xla/stablehlo.ts";
import { uploadBytes } from "../xla/storage.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { tracedTensor, tracedValue } from "../xla/tracer.ts";
import { type AdamWInputs, adamW, adamWRule, adamWStep } from "./adamw.ts";
import { DynamicCode, larger } from "./dynamic-code.ts";
import type { Rule, RuleState, Updated } from "./rule.ts";
import type { MomentSettings } from "./settings.ts";

const BLOCK = 256;
/** Smaller tensors, which are norms and biases, keep float32 moments. */
const SMALLEST = 4096;

const SIGNED = new DynamicCode(1);
const UNSIGNED = new DynamicCode(2);
/** The byte of a first moment of 0. There is a code for 1, but none for −1. */
const ZERO = SIGNED.top - 1;

/** Codes are [blocks, 256], and scales [blocks, 1]. */
type Packed = Record<`${"first" | "second"}${"Codes" | "Scales"}`, Tensor>;

export function adamW8bitRule(executor: Executor): Rule<MomentSettings> {
  const wide = adamWRule(executor);
  const program = executor.program(packedAdamW);
  return (parameter, tensors, settings, step) => {
    const { size } = tensors.weights;
    if (size < SMALLEST) return wide(parameter, tensors, settings, step);
    const state = (tensors.state ?? start(Math.ceil(size / BLOCK))) as Packed;
    return program({ ...tensors, state, step: adamWStep(settings, step) });
  };
}

function start(blocks: number): RuleState {
  const bytes = new Uint8Array(blocks * BLOCK);
  return {
    firstCodes: uploadBytes(bytes, [blocks, BLOCK]),
    firstScales: tf.fill([blocks, 1], 0),
    secondCodes: uploadBytes(bytes, [blocks, BLOCK]),
    secondScales: tf.fill([blocks, 1], 0),
  };
}

function packedAdamW(inputs: AdamWInputs<Packed>): Updated<Packed> {
  const { weights, gradient, state, step } = inputs;
  const padding = state.firstCodes.size - weights.size;
  const inBlocks = (x: Tensor): Tensor => {
    const flat = tf.reshape(x, [-1]);
    const whole = padding ? tf.concat([flat, tf.fill([padding], 0)]) : flat;
    return tf.reshape(whole, [-1, BLOCK]);
  };
  const signedCodes = tf.sub(tf.cast(state.firstCodes, "float32"), ZERO);
  const first = withSign(SIGNED.decode(magnitude(signedCodes)), signedCodes);
  const second = UNSIGNED.decode(tf.cast(state.secondCodes, "float32"));
  const next = adamW({
    weights: inBlocks(weights),
    gradient: inBlocks(gradient),
    state: {
      firstMoments: tf.mul(first, state.firstScales),
      secondMoments: tf.mul(second, state.secondScales),
    },
    step,
  });
  const flat = tf.reshape(next.weights, [-1]);
  const [real = flat] = padding ? tf.split(flat, [weights.size, padding]) : [];
  return {
    weights: tf.reshape(real, weights.shape),
    state: {
      ...packFirst(next.state.firstMoments),
      ...packSecond(next.state.secondMoments),
    },
  };
}

function packFirst(
  moments: Tensor,
): Pick<Packed, `first${"Codes" | "Scales"}`> {
  const { shares, scales } = scaled(magnitude(moments));
  const codes = tf.add(withSign(SIGNED.encode(shares), moments), ZERO);
  return { firstCodes: toBytes(larger(codes, 0)), firstScales: scales };
}

/**
 * Unlike bitsandbytes, it never rounds down to 0. A rare token's first moment
 * would then be divided by epsilon alone, and its embedding thrown far away.
 */
function packSecond(
  moments: Tensor,
): Pick<Packed, `second${"Codes" | "Scales"}`> {
  const { shares, scales } = scaled(moments);
  const least = tf.cast(tf.less(0, moments), "float32");
  const codes = larger(UNSIGNED.encode(shares), least);
  return { secondCodes: toBytes(codes), secondScales: scales };
}

function scaled(magnitudes: Tensor): { shares: Tensor; scales: Tensor } {
  const scales = tf.max(magnitudes, 1, true);
  return { shares: tf.div(magnitudes, larger(scales, 1e-37)), scales };
}

function magnitude(x: Tensor): Tensor {
  return withSign(x, x);
}

function withSign(x: Tensor, sign: Tensor): Tensor {
  return tf.where(tf.less(sign, 0), tf.neg(x), x);
}

function toBytes(codes: Tensor): Tensor {
  return tracedTensor(convert(tracedValue(codes), "u8"));
}
