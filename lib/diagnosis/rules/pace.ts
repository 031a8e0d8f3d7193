/** A learner and its workers that are out of balance. It costs time, not quality. */

import { percent } from "../../figures.ts";
import { change, type Rule } from "../rule.ts";

/** The first steps wait for models to load, so more are needed than elsewhere. */
const FEWEST_STEPS = 4;
const WAITING = { long: 0.6, none: 0.05 };

export const learnerWaiting: Rule = {
  check({ job, recent, ease }) {
    const waiting = recent.median("waiting", FEWEST_STEPS);
    if (!(waiting > ease * WAITING.long)) return null;
    return {
      severity: "note",
      problem: "The learner spends most of its time waiting for workers.",
      evidence: `In ${recent.name}, it waited for ${percent(Math.min(waiting, 1))} of a typical step.`,
      metrics: ["waitSeconds", "updateSeconds"],
      changes: [
        {
          setting: null,
          advice:
            "Add rollout workers or inference servers, or graders if the reward is slow.",
        },
        change(
          job,
          "rollouts.maxStaleness",
          "Raise $, so that more is sampled during an update.",
        ),
      ],
    };
  },
};

/** A learner that never waits has workers that stand at the staleness limit. */
export const workersWaiting: Rule = {
  check({ job, recent, ease }) {
    const waiting = recent.median("waiting", FEWEST_STEPS);
    if (!(waiting < WAITING.none / ease)) return null;
    return {
      severity: "note",
      problem: "The workers are waiting for the learner.",
      evidence: `In ${recent.name}, the updates took ${percent(1 - waiting)} of a typical step, and groups were ready as soon as they were wanted.`,
      metrics: ["waitSeconds", "updateSeconds"],
      changes: [
        job.batch.passes > 1 && change(job, "batch.passes", "Lower $."),
        change(job, "engine.threads", "Give the learner more cores, with $."),
        change(job, "batch.refills", "Raise $, to put the workers to use."),
        { setting: null, advice: "Run fewer rollout workers." },
      ],
    };
  },
};
