/** What happens between steps: evaluations, checkpoints, and an untimely end. */

import { CohortError, FencedError, messageOf } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { RunState } from "../../lib/runs/state.ts";
import { peakMemoryBytes } from "../../lib/telemetry/step-meter.ts";
import { evaluate } from "./evaluation.ts";
import type { Learner } from "./learner.ts";

/** Unless there is nothing held out, or these weights have been evaluated. */
export async function evaluateOnce(learner: Learner): Promise<void> {
  const { prompts, journal } = learner;
  if (prompts.eval.rows.length === 0 || journal.evaluated) return;
  journal.recordEvaluation(
    await evaluate(learner, prompts.eval, journal.version),
  );
  if (isBest(learner)) await checkpoint(learner);
}

export async function evaluateIfDue(learner: Learner): Promise<void> {
  if (learner.journal.evaluationDue) await evaluateOnce(learner);
}

export async function checkpoint(learner: Learner): Promise<void> {
  const { engine, trained, journal } = learner;
  if (!journal.unsaved || journal.midUpdate) return;
  const peak = peakMemoryBytes(await engine.usage());
  const best = isBest(learner);
  await journal.checkpoint(peak, (state) =>
    trained.checkpoint(state, { best }),
  );
}

export async function checkpointIfDue(learner: Learner): Promise<void> {
  if (learner.journal.checkpointDue) await checkpoint(learner);
}

/** Saves what it can on the way out with an error, and throws none of its own. */
export async function rescue(learner: Learner): Promise<void> {
  const { journal, onEvent } = learner;
  const lost = (why: string): void => {
    const message = `The weights of ${stepName(journal.state)} could not be saved: ${why}`;
    onEvent({ type: "notice", message });
  };
  if (journal.unsaved && journal.midUpdate) {
    lost(`the next step had begun to change them. ${lastSave(learner)}`);
  }
  await checkpoint(learner).catch((failure) => {
    if (!(failure instanceof FencedError)) lost(messageOf(failure));
  });
}

/**
 * Ends the job after too many non-finite updates in a row. None of them touched
 * the weights, which are saved unless their own `loss` is not finite either.
 */
export async function requireFinite(
  learner: Learner,
  { maxNonFinite }: Job["optimizer"],
  loss: number,
): Promise<void> {
  const { journal } = learner;
  const { nonFiniteStreak: streak } = journal.state;
  if (streak < maxNonFinite) return;
  if (Number.isFinite(loss)) await checkpoint(learner);
  journal.unsaved = false;
  const which =
    streak === 1 ? "An update was" : `${streak} updates in a row were`;
  throw new CohortError(
    `${which} not finite, so the job ends at ${stepName(journal.state)}. ${lastSave(learner)} Try a lower learning rate, or precision: float32.`,
  );
}

function isBest({ job, journal }: Learner): boolean {
  const { standing } = journal.state;
  return job.checkpoint.best && journal.evaluated && !!standing?.isBest;
}

function lastSave({ journal: { saved } }: Learner): string {
  return saved
    ? `The last good checkpoint is that of ${stepName(saved)}.`
    : "There is no checkpoint yet.";
}

function stepName({ step, sft }: RunState): string {
  return step === 0 && sft ? `SFT step ${sft.steps}` : `step ${step}`;
}
