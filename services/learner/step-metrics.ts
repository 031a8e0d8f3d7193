/** Turns what a step did into figures. */

import { at, sum } from "../../lib/arrays.ts";
import type {
  GroupFigures,
  GroupMetrics,
  LossMetrics,
  UpdateMetrics,
} from "../../lib/telemetry/metrics.ts";
import { replyMetrics } from "../../lib/telemetry/replies.ts";
import { varietyOf } from "../../lib/telemetry/variety.ts";
import type { Group } from "../../lib/transport/messages.ts";
import { type Flatness, type Place, trainedPlaces } from "./batches.ts";
import type { Gradient } from "./gradient.ts";
import { withGroups } from "./settled.ts";
import type { Update } from "./updates.ts";

type Share = Gradient["shares"][number];

/** `version` is the one that the step trains. */
export function groupMetrics(
  places: Place[],
  advantages: number[],
  version: number,
): GroupMetrics {
  const groups = withGroups(places).map(({ group }) => group);
  const sampled = groups.length;
  const trained = trainedPlaces(places);
  const lags = trained.map(({ group }) => version - group.policy.version);
  const share = (test: (flat: Flatness | null) => boolean): number =>
    places.filter(({ flat }) => test(flat)).length / Math.max(sampled, 1);
  return {
    groups: trained.length,
    filtered: sampled - trained.length,
    setAside: places.length - sampled,
    flatShare: share((flat) => flat !== null),
    tooEasyShare: share((flat) => flat === "too easy"),
    tooHardShare: share((flat) => flat === "too hard"),
    ...varietyOf(groups),
    advantages: spreadOf(advantages),
    stalenessMean: mean(lags),
    stalenessMax: largest(lags),
    reissued: sum(places.map(({ issues }) => Math.max(0, issues - 1))),
  };
}

export function lossMetrics(updates: Update[]): LossMetrics {
  const shares = updates.flatMap((update) => update.shares);
  const perToken = tokenMean(shares);
  // A later pass has moved the weights, which is no fault of the sampler's.
  const firstSeen = new Map(shares.toReversed().map((one) => [one.reply, one]));
  const gaps = [...firstSeen.values()].flatMap(gapsOf);
  return {
    ...updateMetrics(updates),
    lossTerms: termsOf(shares, updates.length),
    entropy: perToken(({ entropies }) => sum(entropies)),
    logprobGapMean: gaps.length > 0 ? mean(gaps) : null,
    logprobGapMax: gaps.length > 0 ? largest(gaps) : null,
    cappedShare: perToken(({ sums }) => sums.capped),
    offPolicyShare: perToken(({ sums }) => sums.offPolicy),
    ...(updates.length > 1 && {
      perUpdate: updates.map((update) => updateMetrics([update])),
    }),
  };
}

/** One for each of the groups that the step trained on. */
export function groupFigures(
  groups: Group[],
  advantages: number[][],
  updates: Update[],
): GroupFigures[] {
  const byGroup = groups.map((): Share[] => []);
  for (const share of updates.flatMap((update) => update.shares)) {
    at(byGroup, share.reply.group).push(share);
  }
  return byGroup.map((shares, index) => {
    const { reward, rewardParts } = replyMetrics([at(groups, index)]);
    return {
      reward,
      rewardParts,
      advantages: spreadOf(at(advantages, index)),
      lossTerms: termsOf(shares, updates.length),
      ratioMean: tokenMean(shares)(({ sums }) => sums.ratio),
    };
  });
}

function spreadOf(advantages: number[]): GroupMetrics["advantages"] {
  const centre = mean(advantages);
  return {
    mean: centre,
    deviation: Math.sqrt(mean(advantages.map((a) => (a - centre) ** 2))),
    size: mean(advantages.map(Math.abs)),
    min: -largest(advantages.map((advantage) => -advantage)),
    max: largest(advantages),
  };
}

function termsOf(shares: Share[], updates: number): Share["terms"] {
  const term = (name: keyof Share["terms"]): number =>
    sum(shares.map(({ terms }) => terms[name])) / Math.max(updates, 1);
  return { policy: term("policy"), kl: term("kl"), entropy: term("entropy") };
}

function updateMetrics(updates: Update[]): UpdateMetrics {
  const shares = updates.flatMap((update) => update.shares);
  const perToken = tokenMean(shares);
  const applied = updates.filter((update) => update.applied);
  const norms = (applied.length > 0 ? applied : updates).map((u) => u.gradNorm);
  const tokens = sum(updates.map((update) => update.tokens));
  const clipped = sum(shares.map(({ sums }) => sums.clipped));
  const losses = shares.flatMap(({ terms }) => Object.values(terms));
  return {
    loss: sum(losses) / Math.max(updates.length, 1),
    gradNorm: mean(norms),
    applied: applied.length === updates.length,
    learningRate: updates.at(-1)?.learningRate ?? 0,
    kl: shares.some(({ reply }) => reply.referenceLogprobs)
      ? perToken(({ sums }) => sums.kl)
      : null,
    ratioMean: perToken(({ sums }) => sums.ratio),
    clippedShare: tokens > 0 ? clipped / tokens : null,
    microBatches: sum(updates.map(({ microBatches }) => microBatches)),
  };
}

/** Against the step's starting weights, or else those that first saw the reply. */
function gapsOf({ reply, logprobs }: Share): number[] {
  const { samplerLogprobs, oldLogprobs = logprobs, comparableLogprobs } = reply;
  if (comparableLogprobs === null) return [];
  const learners =
    comparableLogprobs ??
    (oldLogprobs === samplerLogprobs ? logprobs : oldLogprobs);
  return samplerLogprobs.map((value, t) => Math.abs(value - at(learners, t)));
}

function tokenMean(
  shares: Share[],
): (total: (share: Share) => number) => number | null {
  const tokens = sum(shares.map(({ logprobs }) => logprobs.length));
  return (total) => (tokens > 0 ? sum(shares.map(total)) / tokens : null);
}

/** Both give 0 for no values, which only a step without groups has. */
function mean(values: number[]): number {
  return sum(values) / Math.max(values.length, 1);
}

function largest(values: number[]): number {
  return values.reduce((a, b) => Math.max(a, b), values[0] ?? 0);
}
