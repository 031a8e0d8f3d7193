/** TRL's fastest settings for a workload, from trials that are kept for reuse. */

import { at } from "../../lib/arrays.ts";
import type { Python } from "../python.ts";
import { savedMeasurement } from "../saved.ts";
import { describeTrial, type Tuning, tuneTrl } from "./trials.ts";
import { runTrl } from "./trl.ts";
import type { Workload } from "./workloads.ts";

export function findFastestTrl(
  python: Python,
  workload: Workload,
  reuse: boolean,
): Promise<Tuning> {
  const { model, batch, sampling, lora, loss } = workload.job;
  // Only shapes decide which settings are fastest; the rate and seed do not.
  const shapes = [batch.prompts, batch.replies, sampling.maxTokens, lora?.rank];
  const key = [python.versions, model.name, shapes, loss.beta];
  // Half a step is enough to rank them.
  const prompts = Math.ceil(batch.prompts / 2);
  const trial = {
    ...workload,
    job: { ...workload.job, steps: 1, batch: { ...batch, prompts } },
    rows: workload.rows.slice(0, prompts),
  };
  const sequenceTokens =
    at(workload.rows, 0).promptIds.length + sampling.maxTokens;
  return savedMeasurement({ name: `${workload.name}-trials`, key, reuse }, () =>
    tuneTrl(
      (settings, limits, replay) =>
        runTrl(python, trial, settings, { limits, replay }),
      { replies: prompts * batch.replies, sequenceTokens },
      (tried) => console.error(`TRL trial: ${describeTrial(tried)}`),
    ),
  );
}
