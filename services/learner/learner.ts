/**
 * The learner: takes one job from its newest checkpoint to its last step.
 *
 * When the signal aborts or a step fails, it saves the last step that was
 * completed, without waiting for the one in hand, and rejects.
 */

import { abortable } from "../../lib/abortable.ts";
import { groupAdvantages } from "../../lib/algorithms/advantages.ts";
import type { Engine, Trainer } from "../../lib/engine/engine.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import { type Adapter, initialAdapter } from "../../lib/model/adapter.ts";
import type { Architecture } from "../../lib/model/architecture.ts";
import type { RunWriter } from "../../lib/runs/writer.ts";
import { STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import { peakMemoryBytes, StepMeter } from "../../lib/telemetry/step-meter.ts";
import type { Policy } from "../../lib/transport/messages.ts";
import { Collector, type CollectorParts } from "./collector.ts";
import { evaluate } from "./evaluation.ts";
import { accumulateGradient } from "./gradient.ts";
import { Journal } from "./journal.ts";
import type { Prompts } from "./prompts.ts";
import { trainingRollouts } from "./rollouts.ts";

export interface LearnerParts extends CollectorParts {
  /** Names the job's queue and weights. */
  jobId: string;
  job: Job;
  prompts: { train: Prompts; eval: Prompts };
  architecture: Architecture;
  engine: Engine;
  run: RunWriter;
}

interface Learner extends LearnerParts {
  epoch: number;
  trainer: Trainer;
  collector: Collector;
  journal: Journal;
  /** The weights at the journal's step; null while an update is unrecorded. */
  adapter: Adapter | null;
}

export async function runLearner(parts: LearnerParts): Promise<Summary> {
  const learner = await takeUp(parts);
  const { job, journal, prompts, trainer } = learner;
  try {
    await publish(learner);
    if (journal.state.step === 0) await evaluateOnce(learner);
    await trainSteps(learner);
    await evaluateOnce(learner);
  } catch (error) {
    await checkpoint(learner).catch((failure) => {
      const message = `Step ${journal.state.step} of ${job.steps} could not be saved: ${messageOf(failure)}`;
      parts.onEvent({ type: "notice", message });
    });
    throw error;
  }
  await checkpoint(learner);
  const skipped = prompts.train.skipped.length + prompts.eval.skipped.length;
  return journal.finish(await trainer.adapter(), skipped);
}

async function trainSteps(learner: Learner): Promise<void> {
  const { job, engine, trainer, collector, journal, signal } = learner;
  const rolloutsFrom = trainingRollouts(job, learner.prompts.train);

  while (journal.state.step < job.steps) {
    const meter = new StepMeter(await engine.usage());
    const rollouts = rolloutsFrom(journal.state.position, policyOf(learner));
    const groups = await collector.collect(rollouts, STEP_TASKS.sampling);
    meter.sampled();

    const advantages = groups.map(({ replies }) =>
      groupAdvantages(replies.map(({ grade }) => grade.reward)),
    );
    learner.onEvent({ type: "progress", task: STEP_TASKS.updating });
    const loss = await abortable(
      accumulateGradient(learner, job, groups, advantages),
      signal,
    );

    // Not to be interrupted: the weights and the journal must move together.
    learner.adapter = null;
    const update = { ...loss, ...(await trainer.update(job.optimizer)) };
    const adapter = await trainer.adapter();
    const cost = meter.stop(await engine.usage());
    journal.recordStep({ rollouts, groups, advantages, update, cost });
    learner.adapter = adapter;

    await publish(learner);
    if (journal.checkpointDue) await checkpoint(learner);
  }
}

async function takeUp(parts: LearnerParts): Promise<Learner> {
  const { job, run, engine, onEvent } = parts;
  const { epoch, snapshot } = run.begin((message) =>
    onEvent({ type: "notice", message }),
  );
  const adapter =
    snapshot?.adapter ?? initialAdapter(parts.architecture, job.lora, job.seed);
  const trainer = await engine.startTraining(adapter, snapshot?.optimizer);
  const journal = new Journal(job, run, onEvent, snapshot?.state);
  const { step } = journal.state;
  onEvent({ type: "start", folder: run.folder, step, steps: job.steps });
  const collector = new Collector(parts);
  return { ...parts, epoch, trainer, collector, journal, adapter };
}

function policyOf({ jobId, epoch, journal }: Learner): Policy {
  return { job: jobId, epoch, version: journal.state.step };
}

async function publish(learner: Learner): Promise<void> {
  const { weights } = learner.transport;
  await weights.publish(policyOf(learner), learner.adapter);
  await weights.withdrawBefore(policyOf(learner));
}

/** Unless there is nothing held out, or an earlier sitting did it for this step. */
async function evaluateOnce(learner: Learner): Promise<void> {
  const { job, prompts, collector, journal } = learner;
  const { step, lastEvaluation } = journal.state;
  if (prompts.eval.rows.length === 0) return;
  if (lastEvaluation?.metrics.step === step) return;
  journal.recordEvaluation(
    await evaluate(collector, job, prompts.eval, policyOf(learner)),
  );
}

async function checkpoint(learner: Learner): Promise<void> {
  const { engine, trainer, journal, adapter } = learner;
  if (!journal.unsaved || !adapter) return;
  const optimizer = await trainer.optimizerState();
  const peak = peakMemoryBytes(await engine.usage());
  journal.checkpoint({ adapter, optimizer }, peak);
}
