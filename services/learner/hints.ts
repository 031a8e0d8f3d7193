/** Notices a run that cannot learn as it is set up, and says once what to try. */

import type { Job } from "../../lib/job/schema.ts";
import type { StepMetrics } from "../../lib/telemetry/metrics.ts";

/** A hint needs this many steps in a row, or all of a shorter run. */
const PATIENCE = 3;

interface Hint {
  applies(step: StepMetrics, job: Job): boolean;
  advice(step: StepMetrics, job: Job): string;
}

const HINTS: Hint[] = [
  {
    applies: (step) => step.flatShare === 1,
    advice({ accuracy, reward }): string {
      if (reward === null) {
        return "No reply gets a reward, so there is nothing to learn from. Check that the reward returns a number.";
      }
      const easy = Math.round(100 * accuracy);
      return `Every group is flat (${easy}% always right, ${100 - easy}% never), so there is nothing to learn from. Try prompts that the model gets right only some of the time, or more batch.replies.`;
    },
  },
  {
    applies: (step, job) => step.cutOffShare >= 0.8 && !job.sampling.ignoreStop,
    advice: (_, job) =>
      `Most replies are cut off at ${job.sampling.maxTokens} tokens. Raise sampling.maxTokens, or ask for shorter replies.`,
  },
];

/** Gives a function to call with each step in turn, which returns its hints. */
export function watchForHints(job: Job): (step: StepMetrics) => string[] {
  const patience = Math.min(PATIENCE, job.steps);
  const streaks = new Map(HINTS.map((hint) => [hint, 0]));
  return (step) => {
    const given: string[] = [];
    for (const [hint, previous] of streaks) {
      const streak = hint.applies(step, job) ? previous + 1 : 0;
      streaks.set(hint, streak);
      if (streak < patience) continue;
      given.push(hint.advice(step, job));
      streaks.delete(hint);
    }
    return given;
  };
}
