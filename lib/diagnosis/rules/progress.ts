/** A run that trains soundly, and still goes nowhere or the wrong way. */

import { percent } from "../../figures.ts";
import { CODES } from "../findings.ts";
import { change, figure, lowerRate, type Rule } from "../rule.ts";
import {
  meanAbove,
  SURPRISE,
  shareAboveShare,
  surpriseNeeded,
} from "../statistics.ts";

const GROWTH = 0.3;
const STALLED_FROM = 100;

export const heldOutFalling: Rule = {
  check({ job, history, since }) {
    if (!history.heldOut) return null;
    const { count, best, last } = history.heldOut;
    const before = best.training ?? history.start;
    if (!before || !last.training) return null;
    const fall = shareAboveShare(
      { value: best.accuracy, count: best.prompts },
      { value: last.accuracy, count: last.prompts },
    );
    // The best was picked from all the earlier ones.
    const needed = surpriseNeeded(count - 1) + Math.log(count - 1);
    const [then, now] = [before.mean("reward"), last.training.mean("reward")];
    const found =
      since === null
        ? fall > needed && meanAbove(now, then) > SURPRISE.clear
        : fall > SURPRISE.clear;
    if (!found) return null;
    return {
      severity: "warning",
      problem:
        "Training reward rises while held-out accuracy falls: the model is overfitting, or gaming the reward.",
      evidence: `Accuracy on ${last.prompts} held-out prompts fell from ${percent(best.accuracy)} at step ${best.step} to ${percent(last.accuracy)} at step ${last.step}, while the reward went from ${figure(then.value)} to ${figure(now.value)}.`,
      metrics: ["reward", "rewardParts", "accuracy"],
      changes: [
        change(job, "rewards", "Read the best replies for a loophole in $."),
        change(job, "data.train", "Make $ larger, and like the held-out set."),
        change(job, "loss.beta", "Raise $, to stay near the reference."),
        !job.checkpoint.best &&
          change(job, "checkpoint.best", "Set $, to keep the best weights."),
      ],
    };
  },
};

export const lengthGrowing: Rule = {
  check({ job, history, recent, needed, ease }) {
    const earlier = history.before(recent);
    const [length, score] = [recent.mean("length"), recent.mean("score")];
    const then = earlier.find(
      (window) =>
        length.value > (1 + ease * GROWTH) * window.mean("length").value &&
        meanAbove(length, window.mean("length")) >
          (needed && needed + Math.log(earlier.length)) &&
        meanAbove(score, window.mean("score")) <
          (needed ? SURPRISE.slight : SURPRISE.clear),
    );
    if (!then) return null;
    return {
      severity: "warning",
      problem: "Replies are growing longer, and no better.",
      evidence: `From ${then.name} to ${recent.name}, they grew from ${figure(then.mean("length").value)} tokens to ${figure(length.value)}, while ${JSON.stringify(job.rewards[0]?.name)} went from ${figure(then.mean("score").value)} to ${figure(score.value)}.`,
      metrics: ["replyTokens", "rewardParts"],
      changes: [
        change(job, "rewards", "Check that nothing in $ pays for length."),
        job.lengthPenalty
          ? change(job, "lengthPenalty.weight", "Raise $.")
          : change(job, "lengthPenalty", "Set $."),
        job.loss.type === "grpo" &&
          change(job, "loss.type", "Set $ to dapo, which has no length bias."),
      ],
    };
  },
};

export const rewardFalling: Rule = {
  unless: ["gradient-blow-up", "kl-blow-up", "entropy-collapse"],
  check({ job, history, recent, needed }) {
    const earlier = history.before(recent);
    const now = recent.mean("reward");
    const then = earlier.findLast(
      (window) =>
        meanAbove(window.mean("reward"), now) >
        (needed ? needed + Math.log(earlier.length) : SURPRISE.clear),
    );
    if (!then) return null;
    return {
      severity: "warning",
      problem: "The training reward is falling.",
      evidence: `It was ${figure(then.mean("reward").value)} in ${then.name}, and ${figure(now.value)} in ${recent.name}.`,
      metrics: ["reward", "gradNorm"],
      changes: [
        !job.data.shuffle &&
          change(job, "data.shuffle", "Set $, if later rows are harder."),
        lowerRate(job),
        change(job, "batch.prompts", "Raise $, for a steadier gradient."),
      ],
    };
  },
};

export const rewardStalled: Rule = {
  unless: CODES.slice(0, CODES.indexOf("reward-stalled")),
  check({ job, history, recent, needed }) {
    if (history.step < STALLED_FROM) return null;
    const earlier = history.before(recent);
    const now = recent.mean("reward");
    const gains = earlier.map((then) => meanAbove(now, then.mean("reward")));
    const [start] = earlier;
    if (!start || Number.isNaN(now.value)) return null;
    if (Math.max(...gains) >= (needed ? 1 : 2) * SURPRISE.clear) return null;
    if (needed && meanAbove(now, start.mean("reward")) > SURPRISE.slight)
      return null;
    return {
      severity: "note",
      problem: "The reward has made no gain that stands out from its noise.",
      evidence: `It was ${figure(start.mean("reward").value)} in ${start.name}, and ${figure(now.value)} in ${recent.name}.`,
      metrics: ["reward", "gradNorm"],
      changes: [
        change(job, "optimizer.learningRate", "Raise $."),
        change(job, "batch.prompts", "Raise $, for a steadier gradient."),
      ],
    };
  },
};
