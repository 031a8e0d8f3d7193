/** A finished run's results, from its state and its steps' lines. */

import { join } from "node:path";
import { at, sum } from "../../lib/arrays.ts";
import { LogTail } from "../../lib/runs/log-tail.ts";
import { logName } from "../../lib/runs/logs.ts";
import type { RunState } from "../../lib/runs/state.ts";
import type {
  Example,
  Results,
  StepMetrics,
  TrainingSummary,
} from "../../lib/telemetry/metrics.ts";
import type { Learner } from "./learner.ts";
import { EXAMPLES } from "./step-lines.ts";

/** These have most of the compiling, and are left out of the median. */
const WARM_UP_STEPS = 3;

export async function summaryOf(learner: Learner): Promise<Results> {
  const { job, prompts, run, journal } = learner;
  const { state } = journal;
  const { sftEvaluation: afterSft, sft, standing } = state;
  const first = state.firstEvaluation?.metrics;
  const last = state.lastEvaluation?.metrics;
  return {
    steps: state.step,
    accuracyBefore: first?.accuracy ?? null,
    accuracyAfterSft: afterSft?.accuracy ?? null,
    accuracyAfter: last?.accuracy ?? null,
    accuracyBest: state.bestAccuracy,
    cutOffShareBefore: first?.cutOffShare ?? null,
    cutOffShareAfterSft: afterSft?.cutOffShare ?? null,
    cutOffShareAfter: last?.cutOffShare ?? null,
    rewardBefore: first?.reward ?? null,
    rewardAfterSft: afterSft?.reward ?? null,
    rewardAfter: last?.reward ?? null,
    rewardPartsBefore: first?.rewardParts ?? null,
    rewardPartsAfterSft: afterSft?.rewardParts ?? null,
    rewardPartsAfter: last?.rewardParts ?? null,
    evalPrompts: last?.prompts ?? 0,
    evalTemperature: last?.temperature ?? null,
    bestEvaluation: standing && {
      metric: standing.metric,
      value: standing.best,
      step: standing.bestStep,
    },
    stoppedEarly: journal.left.steps > 0 ? journal.earlyStop : null,
    training: await trainingOf(run.folder, state),
    sft: sft && { ...sft, skippedRows: prompts.sft?.skipped ?? 0 },
    seconds: state.seconds + state.evalSeconds + (sft?.seconds ?? 0),
    secondsPerStep: state.seconds / Math.max(state.step, 1),
    peakMemoryBytes: state.peakMemoryBytes,
    sampling: job.sampling,
    skippedPrompts: prompts.train.skipped.length + prompts.eval.skipped.length,
    setAsidePrompts: state.setAsidePrompts,
    nonFiniteUpdates: state.nonFiniteUpdates,
    rewardErrors: state.rewardErrors,
    diagnosis: journal.diagnosis,
    examples: examplesOf(state),
  };
}

type Figures = Pick<
  StepMetrics,
  "seconds" | "tokensPerSecond" | "loss" | "reward"
>;

async function trainingOf(
  folder: string,
  { updates, trends, filteredPrompts }: RunState,
): Promise<TrainingSummary | null> {
  const steps: Figures[] = [];
  const log = new LogTail<StepMetrics>(join(folder, logName("metrics")));
  for (let lines = await log.next(); lines?.length; lines = await log.next()) {
    for (const { seconds, tokensPerSecond, loss, reward } of lines) {
      steps.push({ seconds, tokensPerSecond, loss, reward });
    }
  }
  if (steps.length === 0) return null;
  const [first, last] = [at(steps, 0), at(steps, steps.length - 1)];
  const warm = steps.slice(steps.length > WARM_UP_STEPS ? WARM_UP_STEPS : 0);
  const times = Float64Array.from(warm, ({ seconds }) => seconds).sort();
  return {
    updates,
    medianSeconds: at(times, Math.floor(times.length / 2)),
    tokensPerSecond:
      sum(steps.map((one) => one.tokensPerSecond)) / steps.length,
    firstLoss: first.loss,
    lastLoss: last.loss,
    firstReward: first.reward,
    lastReward: last.reward,
    rewardEma: trends.rewardEma,
    filteredPrompts,
  };
}

/** Prompts whose verdict changed come first, whichever way it went. */
function examplesOf(state: RunState): Example[] {
  const { firstEvaluation, lastEvaluation, lastSamples } = state;
  const changed = ({ before, after }: Example): number =>
    Number(before !== null && before.correct !== after.correct);
  return (lastEvaluation?.samples ?? lastSamples)
    .map((after) => ({
      before:
        firstEvaluation?.samples.find(({ place }) => place === after.place) ??
        null,
      after,
    }))
    .sort((a, b) => changed(b) - changed(a))
    .slice(0, EXAMPLES);
}
