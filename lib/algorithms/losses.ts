/**
 * The policy losses, with their derivatives by each token's log-prob.
 *
 * A step's loss is the sum of its replies' shares. A share depends on the rest
 * of the step only through `StepSize`, so no way of batching can change it.
 */

import { at } from "../arrays.ts";
import type { Job } from "../job/schema.ts";

export type LossSettings = Job["loss"];

/** Counts every reply of the step, whether or not it needs a backward pass. */
export interface StepSize {
  replies: number;
  tokens: number;
}

/** Each array has one value for each of the reply's trained tokens. */
export interface LossInput {
  advantage: number;
  logprobs: ArrayLike<number>;
  /** Of the step's starting weights. Left out: `logprobs`, held constant. */
  oldLogprobs?: ArrayLike<number>;
  /** Of the base model. Left out: no KL term. */
  referenceLogprobs?: ArrayLike<number>;
  /** The sampler's log-probs, and the cap on a weight. Left out: no correction. */
  sampler?: { logprobs: ArrayLike<number>; maxWeight: number };
}

export interface ReplyLoss {
  /** This reply's share of the step's loss. */
  loss: number;
  /** d loss / d log-prob. */
  gradient: number[];
  /** The KL estimate, summed over the tokens. */
  klSum: number;
  /** Tokens whose policy gradient the clip removed. */
  clippedTokens: number;
  /** Tokens whose correction the cap cut. */
  cappedTokens: number;
}

/** A token's term, and its derivative by the token's log-prob. */
interface Term {
  value: number;
  slope: number;
}

interface Loss {
  term(ratio: number, advantage: number, settings: LossSettings): Term;
  /** What the terms of a reply with `tokens` tokens are divided by. */
  denominator(tokens: number, step: StepSize): number;
}

const LOSSES: Record<string, Loss> = {
  dapo: {
    term: clippedSurrogate,
    denominator: (_, step) => Math.max(step.tokens, 1),
  },
  grpo: {
    term: clippedSurrogate,
    denominator: (tokens, step) => Math.max(tokens, 1) * step.replies,
  },
};

/** PPO's −min(ρ A, clip(ρ, 1 − ε, 1 + ε) A). */
function clippedSurrogate(
  ratio: number,
  advantage: number,
  { epsilon }: LossSettings,
): Term {
  const plain = -ratio * advantage;
  const clipped =
    -Math.min(Math.max(ratio, 1 - epsilon), 1 + epsilon) * advantage;
  return clipped > plain
    ? { value: clipped, slope: 0 }
    : { value: plain, slope: plain };
}

/**
 * ρ (eˣ − x − 1) with x = log π_ref − log π: the k3 estimator, weighted by the
 * ratio so that its gradient is unbiased too. The exponentials cancel in the
 * slope, so one very unlikely token cannot swamp the step.
 */
function klPenalty(ratio: number, x: number): Term {
  const k3 = x > MAX_EXPONENT ? cappedExp(x) : Math.expm1(x) - x;
  return { value: ratio * k3, slope: -ratio * x };
}

/** Keeps a gradient's square, and so its norm, well inside float32. */
const MAX_EXPONENT = 20;

function cappedExp(x: number): number {
  return Math.exp(Math.min(x, MAX_EXPONENT));
}

/** False when the reply's share and its gradient are 0 at any weights. */
export function hasGradient(
  settings: LossSettings,
  advantage: number,
): boolean {
  return advantage !== 0 || settings.beta > 0;
}

/**
 * A reply from older weights is corrected as in decoupled PPO: each token's policy
 * term, but not its KL term, is weighted by π_old / π_sampler up to a cap.
 */
export function replyLoss(
  settings: LossSettings,
  step: StepSize,
  input: LossInput,
): ReplyLoss {
  const { advantage, logprobs, referenceLogprobs, sampler } = input;
  const { oldLogprobs = logprobs } = input;
  const { term, denominator } = LOSSES[settings.type] as Loss;
  const weight = 1 / denominator(logprobs.length, step);
  const result: ReplyLoss = {
    loss: 0,
    gradient: [],
    klSum: 0,
    clippedTokens: 0,
    cappedTokens: 0,
  };
  for (let token = 0; token < logprobs.length; token++) {
    const logprob = at(logprobs, token);
    const old = at(oldLogprobs, token);
    const ratio = cappedExp(logprob - old);
    const drift = sampler ? cappedExp(old - at(sampler.logprobs, token)) : 1;
    const correction = Math.min(drift, sampler?.maxWeight ?? 1);
    const policy = term(ratio, advantage, settings);
    const kl = referenceLogprobs
      ? klPenalty(ratio, at(referenceLogprobs, token) - logprob)
      : { value: 0, slope: 0 };
    result.loss +=
      weight * (correction * policy.value + settings.beta * kl.value);
    result.gradient.push(
      weight * (correction * policy.slope + settings.beta * kl.slope),
    );
    result.klSum += kl.value;
    if (policy.slope === 0 && policy.value !== 0) result.clippedTokens++;
    if (correction < drift) result.cappedTokens++;
  }
  return result;
}
