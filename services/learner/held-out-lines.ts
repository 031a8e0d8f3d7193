/** What an evaluation adds to the run's logs, and the state that it leaves. */

import { standingAfter } from "../../lib/algorithms/evaluation-standing.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Evaluation, RunState } from "../../lib/runs/state.ts";
import { clockOf } from "./step-lines.ts";

/** The summary's examples are chosen from an evaluation's first prompts. */
const CANDIDATES = 32;

export function heldOutLines(
  { job, rows }: { job: Job; rows: number },
  state: RunState,
  measured: Evaluation,
): Evaluation & { state: RunState } {
  const at = { step: state.step, sftSteps: state.sft?.steps };
  const metrics = { ...measured.metrics, ...at };
  const samples = measured.samples.map((sample) => ({ ...sample, ...at }));

  const firsts = samples.filter(
    (one, i) => one.group !== samples[i - 1]?.group,
  );
  const kept = { metrics, samples: firsts.slice(0, CANDIDATES) };
  const standing = standingAfter(job.eval, state.standing, metrics);
  const afterSft = state.step === 0 && state.sft !== null;
  const after = {
    ...state,
    firstEvaluation: state.firstEvaluation ?? kept,
    sftEvaluation: afterSft ? metrics : state.sftEvaluation,
    lastEvaluation: kept,
    evaluatedAt: clockOf(state, rows),
    // GRPO's patience starts where GRPO does.
    standing: afterSft
      ? { ...standing, lastGain: standing.value, stalled: 0 }
      : standing,
    bestAccuracy: Math.max(state.bestAccuracy ?? 0, metrics.accuracy),
    rewardErrors: state.rewardErrors + metrics.rewardErrors,
    evalSeconds: state.evalSeconds + metrics.seconds,
  };
  return { metrics, samples, state: after };
}
