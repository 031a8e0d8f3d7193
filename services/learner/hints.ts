/** Notices a run that cannot learn as it is set up, and says once what to try. */

import type { Job } from "../../lib/job/schema.ts";
import type { StepMetrics } from "../../lib/telemetry/metrics.ts";

/** Most hints need this many steps in a row, or all of a shorter run. */
const PATIENCE = 3;

interface Hint {
  /** One step is proof enough. */
  atOnce?: true;
  applies(step: StepMetrics, job: Job): boolean;
  advice(step: StepMetrics, job: Job): string;
}

const OTHER_PROMPTS =
  "Try prompts that the model gets right only some of the time";

const HINTS: Hint[] = [
  {
    applies: (step) => step.flatShare === 1,
    advice: (step) =>
      step.reward === null
        ? "No reply gets a reward, so there is nothing to learn from. Check that the reward returns a number."
        : `Every group is flat (${flatSplit(step)}), so there is nothing to learn from. ${OTHER_PROMPTS}, or more batch.replies.`,
  },
  {
    atOnce: true,
    applies: (step, { batch }) =>
      batch.refills > 0 &&
      step.filtered === batch.refills * batch.prompts &&
      flatKept(step) > 0,
    advice: (step, { batch }) =>
      `Step ${step.step}: the refill ended at its limit (batch.refills is ${batch.refills}) with ${flatKept(step)} of ${step.groups} groups still flat. Of the ${step.groups + step.filtered} that were sampled, ${flatSplit(step)}. ${OTHER_PROMPTS}, or raise the limit.`,
  },
  {
    atOnce: true,
    applies: (step, job) => step.cutOffShare === 1 && job.loss.maskCutOff,
    advice: (step, job) =>
      `Step ${step.step}: every reply was cut off at ${job.sampling.maxTokens} tokens, so loss.maskCutOff left nothing to train on. Raise sampling.maxTokens.`,
  },
  {
    applies: (step, job) => step.cutOffShare >= 0.8 && !job.sampling.ignoreStop,
    advice: (_, job) =>
      `Most replies are cut off at ${job.sampling.maxTokens} tokens. Raise sampling.maxTokens, or ask for shorter replies.`,
  },
  {
    applies: (step) => (step.cappedShare ?? 0) > 0.5,
    advice: (step) =>
      `The correction is out of bounds for ${percent(step.cappedShare ?? 0)} of the tokens, so the sampler is far from the learner. Lower rollouts.maxStaleness or the learning rate, or correct by token.`,
  },
];

/** Gives a function to call with each step in turn, which returns its hints. */
export function watchForHints(job: Job): (step: StepMetrics) => string[] {
  const streaks = new Map(HINTS.map((hint) => [hint, 0]));
  return (step) => {
    const patience = Math.min(PATIENCE, step.step + step.stepsLeft);
    const given: string[] = [];
    for (const [hint, previous] of streaks) {
      const streak = hint.applies(step, job) ? previous + 1 : 0;
      streaks.set(hint, streak);
      if (streak < (hint.atOnce ? 1 : patience)) continue;
      given.push(hint.advice(step, job));
      streaks.delete(hint);
    }
    return given;
  };
}

function flatKept({ flatShare, groups, filtered }: StepMetrics): number {
  return Math.round(flatShare * (groups + filtered)) - filtered;
}

function flatSplit({ tooEasyShare, tooHardShare }: StepMetrics): string {
  return `${percent(tooEasyShare)} too easy and always right, ${percent(tooHardShare)} too hard and never right`;
}

function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}
