/** The weights that a job trains, whether an adapter or all of them. */

import type { Engine, Trainer } from "../../lib/engine/engine.ts";
import type { Job } from "../../lib/job/schema.ts";
import { initialAdapter } from "../../lib/model/adapter.ts";
import type { RunState } from "../../lib/runs/checkpoints.ts";
import type { RunWriter } from "../../lib/runs/writer.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import type { LocalModel } from "./inputs.ts";
import type { OpenLine } from "./line.ts";

export interface WeightParts {
  job: Job;
  model: LocalModel;
  engine: Engine;
  run: RunWriter;
  onEvent: OnEvent;
  leaseMs: number | null;
}

export interface TrainedWeights {
  trainer: Trainer;
  /** The state of the checkpoint that the run goes on from, if any. */
  resumed: RunState | undefined;
  publish(line: Pick<OpenLine, "publish">, version: number): Promise<void>;
  checkpoint(state: RunState, options?: { best?: boolean }): Promise<void>;
  finish(results: Parameters<RunWriter["finish"]>[1]): Promise<Summary>;
}

export async function openTrainedWeights(
  parts: WeightParts,
): Promise<TrainedWeights> {
  const { job, model, engine, run, onEvent } = parts;
  const snapshot = run.begin((message) => onEvent({ type: "notice", message }));
  const adapter =
    snapshot?.adapter ?? initialAdapter(model.architecture, job.lora, job.seed);
  const trainer = await engine.startTraining(adapter, snapshot?.optimizer);
  return {
    trainer,
    resumed: snapshot?.state,
    publish: async (line, version) =>
      line.publish(version, await trainer.adapter()),
    checkpoint: async (state) =>
      run.checkpoint({
        state,
        adapter: await trainer.adapter(),
        optimizer: await trainer.optimizerState(),
      }),
    finish: async (results) => run.finish(await trainer.adapter(), results),
  };
}
