/**
 * The learner: takes one job from its newest checkpoint to its last step.
 *
 * When the signal aborts or a step fails, it saves the last step that was
 * completed, without waiting for the one in hand, and rejects.
 */

import { batchAdvantages } from "../../lib/algorithms/advantages.ts";
import { rewardParts } from "../../lib/algorithms/length-penalty.ts";
import type { Trainer } from "../../lib/engine/engine.ts";
import type { Kinship } from "../../lib/pools/meaning.ts";
import type { Servers } from "../../lib/servers/registry.ts";
import type { Summary } from "../../lib/telemetry/metrics.ts";
import { StepMeter } from "../../lib/telemetry/step-meter.ts";
import { trainedPlaces, trainingBatches } from "./batches.ts";
import type { Fitted } from "./inputs.ts";
import { Journal } from "./journal.ts";
import { type LineParts, type OpenLine, withLine } from "./line.ts";
import {
  checkpoint,
  checkpointIfDue,
  evaluateIfDue,
  evaluateOnce,
  requireFinite,
  rescue,
} from "./milestones.ts";
import { withPool } from "./pool.ts";
import { trainSft } from "./sft.ts";
import { prepareShowcase } from "./showcase.ts";
import { summaryOf } from "./summary.ts";
import { trainingReplies } from "./training-replies.ts";
import { takeUpdates } from "./updates.ts";
import type { KindParts } from "./weight-kinds.ts";
import { openTrainedWeights, type TrainedWeights } from "./weights.ts";

export interface LearnerParts extends LineParts, KindParts {
  /** Names the job's queues and weights. */
  jobId: string;
  prompts: Fitted;
  /** The servers file, for a job that names a pool. */
  servers?: Servers;
  /** Of that pool's log-probs with the learner's, once it has been checked. */
  kinship?: Kinship;
}

export interface Learner extends LearnerParts, OpenLine {
  trained: TrainedWeights;
  trainer: Trainer;
  journal: Journal;
}

export function runLearner(parts: LearnerParts): Promise<Summary> {
  return withPool(parts, takeUp);
}

/** GRPO. The maths is in `lib/algorithms`. */
async function trainSteps(learner: Learner): Promise<void> {
  const { job, prompts, engine, collector, trained, journal, onEvent } =
    learner;
  const nextBatch = trainingBatches(job, prompts.train, collector, onEvent);
  const parts = rewardParts(job);

  while (journal.left.steps > 0 && !journal.earlyStop) {
    const meter = new StepMeter(await engine.usage());

    // For each prompt, a worker samples a group of replies and has them graded.
    const places = await nextBatch(journal.state, journal.left);
    const groups = trainedPlaces(places).map(({ group }) => group);
    meter.sampled();

    // A reply's advantage is how much better its reward is than its group's.
    const grades = groups.map(({ replies }) => replies.map((one) => one.grade));
    const advantages = batchAdvantages(job.advantages, parts, grades);

    // Each update makes a reply's tokens likelier by its advantage, within the clip.
    const replies = trainingReplies(job, groups, advantages);
    const updates = await takeUpdates(learner, replies);

    const cost = meter.stop(await engine.usage());
    const { loss } = journal.recordStep({ places, advantages, updates, cost });
    await requireFinite(learner, job.optimizer, loss);

    // The workers sample from the new version.
    await trained.publish(learner, journal.version);
    await evaluateIfDue(learner);
    await checkpointIfDue(learner);
  }
}

/** Both stages, with an evaluation at each end of them. */
async function learn(learner: Learner): Promise<Summary> {
  const { journal, prompts, trained } = learner;
  const askShowcase = prepareShowcase(learner, prompts.train);
  try {
    await trained.publish(learner, journal.version);
    if (journal.version === 0) await evaluateOnce(learner);
    if (prompts.sft) await trainSft(learner, prompts.sft);
    if (journal.state.step === 0) await evaluateOnce(learner);
    // An earlier sitting may have stopped between a step and its evaluation.
    await evaluateIfDue(learner);
    await trainSteps(learner);
    await evaluateOnce(learner);
  } catch (error) {
    await rescue(learner);
    throw error;
  }
  await checkpoint(learner);
  const showcase = await askShowcase();
  return trained.finish({ ...(await summaryOf(learner)), showcase });
}

/** Starts from the newest checkpoint, and opens this epoch's line. */
async function takeUp(given: LearnerParts): Promise<Summary> {
  const { jobId, prompts, run, onEvent } = given;
  // `data.tooLong: shorten-replies` may have lowered the cap.
  const sampling = {
    ...given.job.sampling,
    maxTokens: prompts.train.maxTokens,
  };
  const job = { ...given.job, sampling };
  const parts = { ...given, job };
  const trained = await openTrainedWeights(parts);
  const { trainer, resumed } = trained;
  const rows = prompts.train.rows.length;
  const journal = new Journal({ job, rows, run, onEvent }, resumed);
  const { step } = journal.state;
  const steps = step + journal.left.steps;
  onEvent({ type: "start", folder: run.folder, step, steps });
  await journal.recall();
  return withLine(parts, { job: jobId, epoch: run.epoch }, (line) =>
    learn({ ...parts, ...line, trained, trainer, journal }),
  );
}
