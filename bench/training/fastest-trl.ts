/** TRL's fastest settings for a workload, from trials that are kept for reuse. */

import type { Python } from "../python.ts";
import { savedMeasurement } from "../saved.ts";
import {
  describeTrial,
  type RunStep,
  type Tuning,
  tryTunedMalloc,
  tuneTrl,
} from "./trials.ts";
import { runTrl } from "./trl.ts";
import type { Workload } from "./workloads.ts";

export async function findFastestTrl(
  python: Python,
  workload: Workload,
  reuse: boolean,
): Promise<Tuning> {
  const { model, batch, sampling, lora, loss } = workload.job;
  // Only shapes decide which settings are fastest; the rate and seed do not.
  const key = [python.versions, model.name, batch, sampling, lora, loss];
  const oneStep = {
    ...workload,
    job: { ...workload.job, steps: 1 },
    rows: workload.rows.slice(0, batch.prompts),
  };
  const runStep: RunStep = (settings, limits, replay) =>
    runTrl(python, oneStep, settings, { limits, replay });
  const saved = (name: string, tune: () => Promise<Tuning>): Promise<Tuning> =>
    savedMeasurement({ name: `${workload.name}-${name}`, key, reuse }, tune);
  const tuning = await saved("trials", () =>
    tuneTrl(runStep, batch.prompts * batch.replies, (trial) =>
      console.error(`TRL trial: ${describeTrial(trial)}`),
    ),
  );
  return saved("malloc", () => tryTunedMalloc(runStep, tuning));
}
