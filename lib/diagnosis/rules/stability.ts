/** A policy that moves too far, too fast, or away from the one that samples. */

import { sum } from "../../arrays.ts";
import { percent } from "../../figures.ts";
import type { Job } from "../../job/schema.ts";
import {
  change,
  FEWEST_STEPS,
  figure,
  lowerRate,
  type Rule,
  type Sighting,
  shareOver,
} from "../rule.ts";
import { meanAbove, SURPRISE } from "../statistics.ts";
import type { Window } from "../window.ts";

/** A blow-up is sudden, so it is looked for in so few steps. */
const SUDDEN = 5;
const GRADIENT_FACTOR = 10;
/** In nats a token. Between the two, a rising reward excuses it. */
const KL = { high: 1, wild: 10 };
/** Under this many nats a token, and under this share of the first steps'. */
const ENTROPY = { low: 0.15, share: 0.2 };
/** A model that is nearly always right has good reason to be sure. */
const SOLVED = 0.8;
/** In nats a token. Stale groups add the steps' own drift to any mismatch. */
const GAP = { fresh: 0.1, stale: 0.25 };
const CAPPED_LIMIT = 0.5;

export const gradientBlowUp: Rule = {
  check({ job, history, since, ease }) {
    const last = history.leadingTo(history.step + 1).last(SUDDEN);
    const skipped = sum(last.values("skipped"));
    const onset = (since ?? last.to) - FEWEST_STEPS + 1;
    // Flat groups shrink the gradient, so it may return to its first size, and
    // may grow with the share of groups that are not flat.
    const { start } = history;
    const lately = history.leadingTo(onset);
    const earlier =
      start &&
      start.to < onset &&
      !(lately.median("gradNorm") > start.median("gradNorm"))
        ? start
        : lately;
    const usual = earlier.median("gradNorm", FEWEST_STEPS);
    const teaching = (steps: Window): number => 1 - steps.share("flat").value;
    const due = usual * Math.max(1, teaching(last) / teaching(earlier));
    const norm = last.median("gradNorm", FEWEST_STEPS);
    if (skipped < 2 && !(norm > ease * GRADIENT_FACTOR * due)) return null;
    return {
      severity: skipped < 2 ? "warning" : "critical",
      problem: "The gradient has blown up.",
      evidence:
        skipped < 2
          ? `Its median norm was ${figure(norm)} in ${last.name}, against ${figure(usual)} in ${earlier.name}.`
          : `In ${skipped} of ${last.name}, it was not finite.`,
      metrics: ["gradNorm", "loss"],
      changes: [
        lowerRate(job),
        job.optimizer.maxGradNorm === null &&
          change(job, "optimizer.maxGradNorm", "Set $ to 1."),
        job.advantages.type !== "gdpo" &&
          job.advantages.scale === "none" &&
          change(job, "advantages.scale", "Set $ to group, if rewards leap."),
        ...fewerUpdates(job),
        job.loss.beta > 0 &&
          job.loss.maxKl === null &&
          change(job, "loss.maxKl", "Cap a token's KL term, with $."),
        skipped > 0 &&
          job.precision !== "float32" &&
          change(job, "precision", "Set $ to float32."),
      ],
    };
  },
};

export const klBlowUp: Rule = {
  check({ job, history, recent, since, ease }) {
    const last = recent.last(SUDDEN);
    const kl = last.median("kl", FEWEST_STEPS);
    if (!(kl > ease * KL.high)) return null;
    const start = history.start ?? last;
    const gain = meanAbove(last.mean("reward"), start.mean("reward"));
    const gained = gain > (since === null ? SURPRISE.slight : SURPRISE.clear);
    if (gained && kl <= ease * KL.wild) return null;
    return {
      severity: "warning",
      problem: "The policy has run far from the reference.",
      evidence: `The median KL was ${figure(kl)} nats a token in ${last.name}${gained ? "" : ", with no gain in reward to show for it"}.`,
      metrics: ["kl", "reward"],
      changes: [
        lowerRate(job),
        change(job, "loss.beta", "Raise $."),
        ...fewerUpdates(job),
      ],
    };
  },
};

export const entropyCollapse: Rule = {
  check(look) {
    const { job, history, recent, ease } = look;
    const { start } = history;
    if (!start) return null;
    const first = Math.max(...start.values("entropy"));
    const now = recent.median("entropy", FEWEST_STEPS);
    const limit = Math.min(ENTROPY.low, ENTROPY.share * first);
    const accuracy = recent.last(FEWEST_STEPS).share("accuracy").value;
    if (!(now < limit / ease) || accuracy > SOLVED) return null;
    // Entropy falls in every run that learns. It does harm once groups go flat,
    // and the reward stops rising.
    if (!shareOver(look, "flat", 0.5)) return null;
    const before = history
      .leadingTo(recent.from)
      .last(recent.to - recent.from + 1);
    const gain = meanAbove(recent.mean("reward"), before.mean("reward"));
    if (look.since === null && gain > SURPRISE.clear) return null;
    const flat = recent.share("flat").value;
    return {
      severity: flat === 1 ? "critical" : "warning",
      problem:
        "Entropy has collapsed: the model no longer tries other replies.",
      evidence: `It fell from ${figure(first)} nats a token at the start to ${figure(now)} in ${recent.name}, where ${percent(flat)} of groups were flat and accuracy was ${percent(accuracy)}.`,
      metrics: ["samplerEntropy", "flatShare", "identicalShare"],
      changes: [
        lowerRate(job),
        change(job, "loss.entropyBonus", "Raise $."),
        change(job, "loss.beta", "Raise $, to stay near the reference."),
        change(job, "sampling.temperature", "Raise $."),
      ],
    };
  },
};

export const samplerMismatch: Rule = {
  check({ job, recent, ease }) {
    const gap = recent.median("gap", FEWEST_STEPS);
    const capped = recent.median("capped", FEWEST_STEPS);
    const stale = recent.mean("staleness").value > 0;
    // Such a step measures its later updates after the weights have moved.
    const drifts =
      job.loss.oldLogprobs === "sampler" && job.batch.minibatchReplies !== null;
    const limit = stale || drifts ? GAP.stale : GAP.fresh;
    if (!(gap > ease * limit || capped > ease * CAPPED_LIMIT)) return null;
    const { when, level } = job.correction;
    const corrected =
      when === "always" || (when === "stale" && job.rollouts.maxStaleness > 0);
    const bounds =
      capped > 0
        ? ` The correction was out of bounds for ${percent(capped)} of the tokens.`
        : "";
    return {
      severity: "warning",
      problem: "The sampler and the learner disagree.",
      evidence: `In ${recent.name}, their log-probs differed by ${figure(gap)} nats a token, on ${stale ? "stale groups" : "groups from the same step's weights"}.${bounds}`,
      metrics: ["logprobGapMean", "cappedShare", "stalenessMean"],
      changes: [
        stale && change(job, "rollouts.maxStaleness", "Lower $."),
        (stale || drifts) && lowerRate(job),
        job.rollouts.pool !== null &&
          change(
            job,
            "rollouts.pool",
            "Have the servers of $ load the learner's model, at its precision and quantisation.",
          ),
        !stale &&
          job.precision !== "float32" &&
          change(job, "precision", "Set $ to float32."),
        !corrected && change(job, "correction.when", "Set $ to always."),
        corrected &&
          level === "sequence" &&
          change(job, "correction.level", "Set $ to token."),
      ],
    };
  },
};

function fewerUpdates(job: Job): Sighting["changes"] {
  return [job.batch.passes > 1 && change(job, "batch.passes", "Lower $.")];
}
