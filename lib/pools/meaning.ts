/**
 * What a server's log-probs mean, and what a job can do with them. The learner's
 * are always after the temperature, and before any filter or penalty.
 */

import { correctionOf } from "../algorithms/ratios.ts";
import type { Job } from "../job/schema.ts";
import type { Traits } from "./dialect.ts";

export const MEANINGS = {
  raw: "before the temperature",
  tempered: "after the temperature",
  filtered: "after the filters",
} as const;

export type Meaning = keyof typeof MEANINGS;

/**
 * Under a job's settings, a server's log-probs are the `same` as the learner's, or
 * the learner's `untempered`, or something `other` that the learner cannot compute.
 */
export type Kinship = "same" | "untempered" | "other";

/** Then every meaning comes to the same. */
export function isPlain({ sampling }: Job): boolean {
  return sampling.temperature === 1 && !isFiltered(sampling);
}

export function kinshipOf(
  meaning: Meaning,
  { sampling }: Job,
  { penalisedLogprobs, temperedIfUnfiltered }: Traits,
): Kinship {
  if (penalisedLogprobs && sampling.repetitionPenalty !== 1) return "other";
  if (temperedIfUnfiltered && !isFiltered(sampling)) return "same";
  if (meaning === "filtered") return isFiltered(sampling) ? "other" : "same";
  return meaning === "raw" && sampling.temperature !== 1
    ? "untempered"
    : "same";
}

/** Each option by which the sampler's log-probs enter the loss, as its remedy. */
export function usesOfLogprobs(job: Job): string[] {
  const { loss, correction } = job;
  const corrected = correctionOf(job) !== null;
  const uses: [boolean, string][] = [
    [corrected && correction.when === "stale", "rollouts.maxStaleness: 0"],
    [corrected && correction.when === "always", "correction.when: never"],
    [loss.oldLogprobs === "sampler", "loss.oldLogprobs: learner"],
    [loss.offPolicyThreshold !== null, "loss.offPolicyThreshold: null"],
  ];
  return uses.filter(([used]) => used).map(([, remedy]) => remedy);
}

function isFiltered(sampling: Job["sampling"]): boolean {
  const { topK, topP, minP, repetitionPenalty } = sampling;
  return topK > 0 || topP < 1 || minP > 0 || repetitionPenalty !== 1;
}
