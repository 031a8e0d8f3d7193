/**
 * The losses, with their derivatives by each token's log-prob and entropy.
 *
 * An update's loss is the sum of its replies' shares. A share depends on the rest
 * of the update only through `UpdateSize`, so no way of batching can change it.
 */

import { at, sum } from "../arrays.ts";
import type { Job } from "../job/schema.ts";
import { klTerm } from "./kl.ts";
import {
  type CorrectionSettings,
  correctionWeights,
  isOffPolicy,
  logRatios,
} from "./ratios.ts";
import {
  cispo,
  clipped,
  type PolicyInput,
  type PolicyTerm,
  sapo,
  vespo,
} from "./surrogates.ts";

export type LossSettings = Job["loss"];

export interface Objective {
  loss: LossSettings;
  correction: CorrectionSettings | null;
  /** `sampling.maxTokens`. */
  maxTokens: number;
}

/** Counts every reply of the update, whether or not it needs a backward pass. */
interface UpdateSize {
  replies: number;
  tokens: number;
  /** Those that the entropy mask leaves. */
  keptTokens: number;
  /** By the group's index. */
  actions: Map<number, number>;
}

/** Each array but `actions` has one value for each of the reply's tokens. */
interface LossInput {
  group: number;
  advantage: number;
  /** The number of tokens in each action. */
  actions: number[];
  logprobs: ArrayLike<number>;
  entropies: ArrayLike<number>;
  samplerLogprobs: ArrayLike<number>;
  /** Left out: `logprobs`, held constant. */
  oldLogprobs?: ArrayLike<number>;
  /** Left out: no KL term. */
  referenceLogprobs?: ArrayLike<number>;
  /** The entropy mask. Left out: all 1. */
  kept?: number[];
}

export interface ReplyLoss {
  /** This reply's share of each term of the loss. */
  terms: { policy: number; kl: number; entropy: number };
  /** d loss / d log-prob, and d loss / d entropy. */
  gradient: { logprobs: number[]; entropies: number[] };
  /** Over its tokens, for the metrics. */
  sums: Record<"kl" | "ratio" | "clipped" | "capped" | "offPolicy", number>;
}

/** What each of a reply's terms is divided by. */
type Denominator = (
  size: UpdateSize,
  reply: LossInput,
  objective: Objective,
) => number;

const byToken: Denominator = ({ tokens }) => tokens;
const byReply: Denominator = ({ replies }, { logprobs }) =>
  replies * logprobs.length;
const byCap: Denominator = ({ replies }, _, { maxTokens }) =>
  replies * maxTokens;
const byAction: Denominator = ({ actions }, { group }) =>
  actions.size * (actions.get(group) ?? 0);

interface Loss<Type = string> {
  surrogate(
    input: PolicyInput,
    settings: LossSettings & { type: Type },
  ): PolicyTerm;
  denominator: Denominator;
  /** By default, the entropy bonus is a mean over tokens. */
  entropyDenominator?: Denominator;
}

const LOSSES: { [Type in LossSettings["type"]]: Loss<Type> } = {
  dapo: { surrogate: clipped, denominator: byToken },
  bnpo: { surrogate: clipped, denominator: byToken },
  grpo: { surrogate: clipped, denominator: byReply },
  gspo: { surrogate: clipped, denominator: byReply },
  dr_grpo: { surrogate: clipped, denominator: byCap },
  luspo: { surrogate: clipped, denominator: ({ replies }) => replies },
  cispo: { surrogate: cispo, denominator: byToken },
  sapo: { surrogate: sapo, denominator: byReply },
  vespo: { surrogate: vespo, denominator: byToken },
  action_mean: {
    surrogate: clipped,
    denominator: byAction,
    entropyDenominator: byAction,
  },
};

/** A reply that is masked whole has no actions, and still counts as a reply. */
export function updateSize(
  replies: Pick<LossInput, "group" | "actions" | "kept">[],
): UpdateSize {
  const size = { tokens: 0, keptTokens: 0, actions: new Map<number, number>() };
  for (const { group, actions, kept } of replies) {
    size.tokens += sum(actions);
    size.keptTokens += sum(kept ?? actions);
    size.actions.set(group, (size.actions.get(group) ?? 0) + actions.length);
  }
  return { ...size, replies: replies.length };
}

/** False when the reply's share and its gradient are 0 at any weights. */
export function hasGradient(loss: LossSettings, advantage: number): boolean {
  return advantage !== 0 || loss.beta > 0 || loss.entropyBonus !== 0;
}

/**
 * True when a token's gradient depends on the log-probs of its reply's other
 * tokens. Without old ones, every ratio is 1 and only the correction can vary.
 */
export function couplesTokens(
  { loss, correction }: Objective,
  { advantage, oldLogprobs }: Pick<LossInput, "advantage" | "oldLogprobs">,
): boolean {
  if (advantage === 0) return false;
  if (loss.offPolicyThreshold !== null && advantage < 0) return true;
  const pooled = loss.ratio !== "token" || loss.type === "vespo";
  if (oldLogprobs) return pooled;
  return correction !== null && (pooled || correction.level === "sequence");
}

/** The correction and the masks apply to the policy term, and not to the KL. */
export function replyLoss(
  objective: Objective,
  size: UpdateSize,
  input: LossInput,
): ReplyLoss {
  const { loss: settings, correction } = objective;
  const { advantage, logprobs, samplerLogprobs, referenceLogprobs } = input;
  const { oldLogprobs = logprobs } = input;
  const loss: Loss = LOSSES[settings.type];
  const weight = 1 / Math.max(loss.denominator(size, input, objective), 1);
  const ones = Array.from(logprobs, () => 1);
  const { kept = ones } = input;

  const { weights: corrections, capped } = correction
    ? correctionWeights(correction, logRatios(oldLogprobs, samplerLogprobs))
    : { weights: ones, capped: 0 };
  const limit = settings.offPolicyThreshold;
  const dropped = isOffPolicy(limit, advantage, logprobs, samplerLogprobs);
  const moves = logRatios(logprobs, oldLogprobs);
  const weights = kept.map((keep) => (dropped ? 0 : keep * weight));
  const policy = loss.surrogate(
    { ...input, logRatios: moves, corrections, weights },
    settings,
  );

  const kl = logRatios(referenceLogprobs ?? [], logprobs).map((x, token) =>
    klTerm(settings, x, at(moves, token)),
  );
  const klSum = sum(kl.map(({ value }) => value));
  const klWeight = weight * settings.beta;

  const among = loss.entropyDenominator?.(size, input, objective);
  const bonus = -settings.entropyBonus / Math.max(among ?? size.keptTokens, 1);
  const entropies = kept.map((keep) => keep * bonus);
  return {
    terms: {
      policy: policy.value,
      kl: klWeight * klSum,
      entropy: sum(entropies.map((slope, t) => slope * at(input.entropies, t))),
    },
    gradient: {
      logprobs: policy.gradient.map(
        (slope, token) => slope + klWeight * (kl[token]?.slope ?? 0),
      ),
      entropies,
    },
    sums: {
      kl: klSum,
      ratio: policy.ratioSum,
      clipped: policy.clippedTokens,
      capped,
      offPolicy: dropped ? logprobs.length : 0,
    },
  };
}
