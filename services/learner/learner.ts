/**
 * The learner: takes one job from its newest checkpoint to its last step.
 *
 * When the signal aborts or a step fails, it saves the last step that was
 * completed, without waiting for the one in hand, and rejects.
 */

import { abortable } from "../../lib/abortable.ts";
import { groupAdvantages } from "../../lib/algorithms/advantages.ts";
import type { Engine, Trainer } from "../../lib/engine/engine.ts";
import { FencedError, messageOf } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { type Adapter, initialAdapter } from "../../lib/model/adapter.ts";
import type { RunWriter } from "../../lib/runs/writer.ts";
import { STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import { peakMemoryBytes, StepMeter } from "../../lib/telemetry/step-meter.ts";
import { trainingBatches } from "./batches.ts";
import { withGroups } from "./dispatcher.ts";
import { evaluate } from "./evaluation.ts";
import { accumulateGradient } from "./gradient.ts";
import { Journal } from "./journal.ts";
import { type LineParts, type OpenLine, withLine } from "./line.ts";
import type { Prompts } from "./prompts.ts";

export interface LearnerParts extends LineParts {
  /** Names the job's queues and weights. */
  jobId: string;
  job: Job;
  prompts: { train: Prompts; eval: Prompts };
  engine: Engine;
  run: RunWriter;
}

interface Learner extends LearnerParts, OpenLine {
  trainer: Trainer;
  journal: Journal;
  /** The weights at the journal's step; null while an update is unrecorded. */
  adapter: Adapter | null;
}

export async function runLearner(parts: LearnerParts): Promise<Summary> {
  const { jobId, job, model, run, engine, onEvent } = parts;
  const snapshot = run.begin((message) => onEvent({ type: "notice", message }));
  const adapter =
    snapshot?.adapter ?? initialAdapter(model.architecture, job.lora, job.seed);
  const trainer = await engine.startTraining(adapter, snapshot?.optimizer);
  const journal = new Journal(job, run, onEvent, snapshot?.state);
  const { step } = journal.state;
  onEvent({ type: "start", folder: run.folder, step, steps: job.steps });
  return withLine(parts, { job: jobId, epoch: run.epoch }, (line) =>
    learn({ ...parts, ...line, trainer, journal, adapter }),
  );
}

async function learn(learner: Learner): Promise<Summary> {
  const { job, journal, prompts, trainer } = learner;
  try {
    await learner.publish(journal.state.step, learner.adapter);
    if (journal.state.step === 0) await evaluateOnce(learner);
    await trainSteps(learner);
    await evaluateOnce(learner);
  } catch (error) {
    await checkpoint(learner).catch((failure) => {
      if (failure instanceof FencedError) return;
      const message = `Step ${journal.state.step} of ${job.steps} could not be saved: ${messageOf(failure)}`;
      learner.onEvent({ type: "notice", message });
    });
    throw error;
  }
  await checkpoint(learner);
  const skipped = prompts.train.skipped.length + prompts.eval.skipped.length;
  return journal.finish(await trainer.adapter(), skipped);
}

async function trainSteps(learner: Learner): Promise<void> {
  const { job, prompts, engine, trainer, collector, journal } = learner;
  const { signal, onEvent } = learner;
  const batchAfter = trainingBatches(job, prompts.train, collector, onEvent);

  while (journal.state.step < job.steps) {
    const meter = new StepMeter(await engine.usage());
    const places = await batchAfter(journal.state);
    const groups = withGroups(places).map(({ group }) => group);
    meter.sampled();

    const advantages = groups.map(({ replies }) =>
      groupAdvantages(replies.map(({ grade }) => grade.reward)),
    );
    onEvent({ type: "progress", task: STEP_TASKS.updating });
    const loss = await abortable(
      accumulateGradient(learner, job, groups, advantages),
      signal,
    );

    // Not to be interrupted: the weights and the journal must move together.
    learner.adapter = null;
    const update = { ...loss, ...(await trainer.update(job.optimizer)) };
    const adapter = await trainer.adapter();
    const cost = meter.stop(await engine.usage());
    journal.recordStep({ places, advantages, update, cost });
    learner.adapter = adapter;

    await learner.publish(journal.state.step, adapter);
    if (journal.checkpointDue) await checkpoint(learner);
  }
}

/** Unless there is nothing held out, or an earlier sitting did it for this step. */
async function evaluateOnce(learner: Learner): Promise<void> {
  const { prompts, journal } = learner;
  const { step, lastEvaluation } = journal.state;
  if (prompts.eval.rows.length === 0) return;
  if (lastEvaluation?.metrics.step === step) return;
  journal.recordEvaluation(await evaluate(learner, prompts.eval, step));
}

async function checkpoint(learner: Learner): Promise<void> {
  const { engine, trainer, journal, adapter } = learner;
  if (!journal.unsaved || !adapter) return;
  const optimizer = await trainer.optimizerState();
  const peak = peakMemoryBytes(await engine.usage());
  journal.checkpoint({ adapter, optimizer }, peak);
}
