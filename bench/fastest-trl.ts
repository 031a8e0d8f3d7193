/** TRL's fastest settings for a workload, from trials that are kept for reuse. */

import type { Python } from "./python.ts";
import { savedMeasurement } from "./saved.ts";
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
  const key = [python.versions, model.name, batch, sampling, lora, loss];
  const oneStep = { ...workload, job: { ...workload.job, steps: 1 } };
  return savedMeasurement({ name: `${workload.name}-trials`, key, reuse }, () =>
    tuneTrl(
      (settings, limits, replay) =>
        runTrl(python, oneStep, settings, { limits, replay }),
      batch.prompts * batch.replies,
      (trial) => console.error(`TRL trial: ${describeTrial(trial)}`),
    ),
  );
}
