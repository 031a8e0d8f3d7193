/** What one section of a job means for another: defaults, and contradictions. */

import { isMapping } from "../data/values.ts";
import type { Problem } from "./problems.ts";
import type { Job } from "./schema.ts";
import { withWeightDefaults } from "./sections/weights.ts";

/** A job's unparsed options, with the defaults that depend on other options. */
export function withDependentDefaults(options: unknown): unknown {
  if (!isMapping(options)) return options;
  const filled = { ...options };
  const { data = {}, sft, steps, maxUpdates } = options;
  if (steps === undefined && (maxUpdates || (isMapping(data) && data.passes))) {
    filled.steps = null;
  }
  // SFT alone has no prompts of its own.
  if (steps === 0 && isMapping(sft) && isMapping(data) && !data.train) {
    filled.data = { ...data, train: sft.data };
  }
  return withWeightDefaults(filled);
}

export function hasHeldOut({ data }: Job): boolean {
  return data.eval !== null || data.heldOut.share > 0 || !!data.heldOut.rows;
}

/** Each message follows its option's name. */
export function contradictions(job: Job): Problem[] {
  const { steps, data, sampling, lengthPenalty, loss, correction } = job;
  const played = job.rewards.filter(
    ({ type }) => type === "environment",
  ).length;
  const rules: [broken: boolean, path: string, message: string][] = [
    [
      steps === null && data.passes === null && job.maxUpdates === null,
      "steps",
      "is null, so the job would never end. Set it, data.passes or maxUpdates.",
    ],
    [
      steps === 0 && job.sft === null,
      "steps",
      "must be at least 1, not 0. Only a job with an sft stage can do without.",
    ],
    [
      (lengthPenalty?.tokens ?? 0) > sampling.maxTokens,
      "lengthPenalty.tokens",
      `must be at most sampling.maxTokens, which is ${sampling.maxTokens}.`,
    ],
    [
      lengthPenalty !== null &&
        job.rewards.some(({ name }) => name === "lengthPenalty"),
      "lengthPenalty",
      "is reported under a name that one of the rewards has. Rename that reward.",
    ],
    [
      loss.type === "vespo" && correction.level !== "token",
      "correction.level",
      "must be token with the vespo loss, which takes the product itself.",
    ],
    [
      job.model.quantize !== null && job.lora === null,
      "model.quantize",
      "freezes the base, so it needs an adapter to train. Set lora: {}, or leave it out.",
    ],
    [
      played > 0 && job.environment === null,
      "rewards",
      "has one of type environment, but the job has no environment.",
    ],
    [
      job.environment?.evalOnly === true &&
        (played === 0 || played === job.rewards.length),
      "environment.evalOnly",
      "needs a reward of type environment to evaluate with, and another to train with.",
    ],
    [
      job.eval.earlyStop !== null && !hasHeldOut(job),
      "eval.earlyStop",
      "needs held-out rows. Set data.eval or data.heldOut.",
    ],
    [
      job.checkpoint.best && !hasHeldOut(job),
      "checkpoint.best",
      "needs held-out rows. Set data.eval or data.heldOut.",
    ],
  ];
  return rules.flatMap(([broken, path, message]) =>
    broken ? [{ path: path.split("."), message }] : [],
  );
}
