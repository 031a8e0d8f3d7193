/** The policy term of each loss, with its derivative by each token's log-prob. */

import { at, sum } from "../arrays.ts";
import type { Job } from "../job/schema.ts";
import { clamp, clampExponent, MAX_EXPONENT } from "./ratios.ts";

type Settings<Type = string> = Job["loss"] & { type: Type };

/** Each array but `actions` has one value for each of the reply's tokens. */
export interface PolicyInput {
  advantage: number;
  /** The number of tokens in each action. */
  actions: number[];
  logprobs: ArrayLike<number>;
  /** log π − log π_old. */
  logRatios: number[];
  corrections: number[];
  /** The loss's weight for the token, or 0 where a mask removes it. */
  weights: number[];
}

export interface PolicyTerm {
  value: number;
  gradient: number[];
  /** Each token's ratio, summed. */
  ratioSum: number;
  clippedTokens: number;
}

/**
 * What a loss makes of one ratio ρ: a value with its derivative by log ρ, or else
 * (without a value) a constant that multiplies each token's log-prob.
 */
interface Response {
  value?: number;
  slope: number;
  clipped: boolean;
}

/** PPO's −min(min(ρ, δ) A, clip(ρ, 1 − ε, 1 + ε_high) A). */
export function clipped(input: PolicyInput, settings: Settings): PolicyTerm {
  const { epsilon, epsilonHigh, delta } = settings;
  const { advantage } = input;
  return overRatios(input, settings, (ratio) => {
    const capped = Math.min(ratio, delta ?? Infinity);
    const near = clamp(ratio, 1 - epsilon, 1 + (epsilonHigh ?? epsilon));
    const used =
      advantage > 0 ? Math.min(capped, near) : Math.max(capped, near);
    const value = -used * advantage;
    // Not `!==`, which would take a NaN for a clip and hide it from the optimiser.
    const clipped = Math.abs(used - ratio) > 0 && advantage !== 0;
    return { value, slope: clipped ? 0 : value, clipped };
  });
}

/** −min(ρ, cap) A log π, with the ratio held constant. */
export function cispo(
  input: PolicyInput,
  settings: Settings<"cispo">,
): PolicyTerm {
  const { advantage } = input;
  const cap = settings.epsilonHigh;
  return overRatios(input, settings, (ratio) => ({
    slope: -Math.min(ratio, cap) * advantage,
    clipped: ratio > cap && advantage > 0,
  }));
}

/** −(4 / τ) sigmoid(τ (ρ − 1)) A. */
export function sapo(
  input: PolicyInput,
  settings: Settings<"sapo">,
): PolicyTerm {
  const { advantage } = input;
  const tau = advantage > 0 ? settings.temperaturePos : settings.temperatureNeg;
  return overRatios(input, settings, (ratio) => {
    const gate = 1 / (1 + Math.exp(tau * (1 - ratio)));
    return {
      value: (-4 / tau) * gate * advantage,
      slope: -4 * gate * (1 - gate) * ratio * advantage,
      clipped: false,
    };
  });
}

const VESPO_FLOOR = Math.log(1e-8);

/** −φ(u) A log π, where u is the whole reply's ratio, with its correction. */
export function vespo(
  { advantage, logprobs, logRatios, corrections, weights }: PolicyInput,
  { kPos, lambdaPos, kNeg, lambdaNeg }: Settings<"vespo">,
): PolicyTerm {
  const bounded = (x: number): number => clamp(x, VESPO_FLOOR, MAX_EXPONENT);
  const logs = corrections.map((correction, token) =>
    correction === 0
      ? 0
      : clampExponent(at(logRatios, token)) + bounded(Math.log(correction)),
  );
  const logU = bounded(sum(logs));
  const [k, lambda] = advantage >= 0 ? [kPos, lambdaPos] : [kNeg, lambdaNeg];
  const phi = Math.exp(k * logU - lambda * Math.expm1(logU));
  const gradient = weights.map((weight, token) =>
    corrections[token] === 0 ? 0 : -weight * phi * advantage,
  );
  return {
    value: sum(gradient.map((slope, token) => slope * at(logprobs, token))),
    gradient,
    ratioSum: sum(logRatios.map((x) => Math.exp(clampExponent(x)))),
    clippedTokens: 0,
  };
}

/**
 * A reply's ratio is the geometric mean of its tokens', and its term counts for
 * each of them. An action's is their product, and its term counts once.
 */
function overRatios(
  { actions, logprobs, logRatios, corrections, weights }: PolicyInput,
  { ratio: level }: Settings,
  respond: (ratio: number) => Response,
): PolicyTerm {
  const spans = {
    token: weights.map(() => 1),
    sequence: [weights.length],
    action: actions,
  }[level];
  const factors = weights.map((weight, t) => weight * at(corrections, t));
  const term = { value: 0, ratioSum: 0, clippedTokens: 0 };
  const gradient: number[] = [];
  for (const length of spans.filter((tokens) => tokens > 0)) {
    const [start, end] = [gradient.length, gradient.length + length];
    const copies = level === "sequence" ? length : 1;
    const logRatio = sum(logRatios.slice(start, end)) / copies;
    const ratio = Math.exp(clampExponent(logRatio));
    const { value, slope, clipped } = respond(ratio);
    if (value === undefined) {
      for (let token = start; token < end; token++) {
        gradient.push(at(factors, token) * slope);
        term.value += at(gradient, token) * at(logprobs, token);
      }
    } else {
      const factor = sum(factors.slice(start, end)) / length;
      const shared = Math.abs(logRatio) > MAX_EXPONENT ? 0 : factor * slope;
      for (let token = start; token < end; token++) gradient.push(shared);
      term.value += copies * factor * value;
    }
    term.ratioSum += length * ratio;
    if (clipped) term.clippedTokens += length;
  }
  return { ...term, gradient };
}
