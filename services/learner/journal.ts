/** The learner's account of a run: its logs, its events, its state and what is due. */

import { type Clock, crossed } from "../../lib/algorithms/clock.ts";
import { reasonToStop } from "../../lib/algorithms/evaluation-standing.ts";
import { type Remaining, remaining } from "../../lib/algorithms/remaining.ts";
import { Diagnoser } from "../../lib/diagnosis/diagnose.ts";
import type { Diagnosis, Finding } from "../../lib/diagnosis/findings.ts";
import { RunFollower } from "../../lib/diagnosis/run.ts";
import type { Job } from "../../lib/job/schema.ts";
import {
  type Evaluation,
  type RunState,
  runState,
} from "../../lib/runs/state.ts";
import type { RunWriter } from "../../lib/runs/writer.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type {
  OptimizerMetrics,
  SftMetrics,
  StepMetrics,
} from "../../lib/telemetry/metrics.ts";
import { scorecard } from "../../lib/telemetry/trends.ts";
import { heldOutLines } from "./held-out-lines.ts";
import {
  clockOf,
  type StepOutcome,
  stepLines,
  versionOf,
} from "./step-lines.ts";

interface JournalParts {
  job: Job;
  /** How many there are to train on. */
  rows: number;
  run: RunWriter;
  onEvent: OnEvent;
}

export class Journal {
  state: RunState;
  /** Something has been recorded since the last checkpoint. */
  unsaved = false;
  /** The weights have had an update that is not yet recorded. */
  midUpdate = false;
  /** The state in the newest checkpoint. */
  saved: RunState | null;
  readonly #parts: JournalParts;
  #diagnoser: Diagnoser;
  #savedAt = performance.now();

  constructor(parts: JournalParts, resumed?: RunState) {
    this.#parts = parts;
    this.state = runState(resumed);
    this.saved = resumed ? this.state : null;
    this.#diagnoser = new Diagnoser(parts.job);
  }

  /** Takes up the diagnosis where the run's logs leave it, and says what stands. */
  async recall(): Promise<void> {
    const { job, run } = this.#parts;
    this.#diagnoser = await new RunFollower(job, run.folder).catchUp();
    this.#tell(this.diagnosis.findings.filter(({ until }) => until === null));
  }

  get diagnosis(): Diagnosis {
    return this.#diagnoser.diagnosis;
  }

  get version(): number {
    return versionOf(this.state);
  }

  get left(): Remaining {
    return remaining(this.#parts.job, this.#parts.rows, this.#clock());
  }

  /** Why the run should take no more steps, or null. */
  get earlyStop(): string | null {
    return reasonToStop(this.#parts.job.eval, this.state.standing);
  }

  /** The last evaluation was of these very weights. */
  get evaluated(): boolean {
    const last = this.state.lastEvaluation?.metrics;
    return !!last && last.step + (last.sftSteps ?? 0) === this.version;
  }

  get evaluationDue(): boolean {
    const { every } = this.#parts.job.eval;
    return crossed(every, this.state.evaluatedAt, this.#clock());
  }

  /**
   * Also true if waiting one more step, as long as the mean, would make it late.
   * Never while updates are failing: that would push out older, sound weights.
   */
  get checkpointDue(): boolean {
    const { everySeconds, every } = this.#parts.job.checkpoint;
    const { step, seconds, sft, nonFiniteStreak } = this.state;
    if (nonFiniteStreak > 0) return false;
    const stage = step === 0 && sft ? sft : { steps: step, seconds };
    const age = (performance.now() - this.#savedAt) / 1000;
    return (
      // The clock stands still during SFT, whose steps count too.
      (every?.steps !== undefined && stage.steps % every.steps === 0) ||
      crossed(every, this.#clock(this.saved ?? runState()), this.#clock()) ||
      age + stage.seconds / stage.steps >= everySeconds
    );
  }

  recordStep(outcome: StepOutcome): StepMetrics {
    const { job, rows, run, onEvent } = this.#parts;
    const before = this.#clock();
    const context = { job, rows, epoch: run.epoch };
    const { state, metrics, ...lines } = stepLines(
      context,
      this.state,
      outcome,
    );
    run.append({ ...lines, metrics: [metrics] });
    this.state = state;
    onEvent({ type: "step", metrics });
    this.#noteUpdates(`Step ${state.step}`, outcome.updates);

    const dropped = new Set(outcome.updates.flatMap((one) => one.dropped));
    for (const place of dropped) {
      this.#notify(
        `Step ${state.step}: the loss of its group ${place + 1} was not finite, so an update was made without that group.`,
      );
    }
    this.#tell(this.#diagnoser.addStep(metrics));
    if (crossed({ passes: 1 }, before, this.#clock())) {
      const card = scorecard(state.trends, Math.floor(metrics.passes));
      if (job.data.passes !== null) this.#notify(card);
      state.trends = { ...state.trends, pass: {} };
    }
    return metrics;
  }

  recordSft(measured: Omit<SftMetrics, "step" | "epoch">): void {
    const { run, onEvent } = this.#parts;
    const { sft } = this.state;
    const step = (sft?.steps ?? 0) + 1;
    const metrics = { step, epoch: run.epoch, ...measured };
    run.append({ sft: [metrics] });
    const stage = {
      steps: step,
      seconds: (sft?.seconds ?? 0) + metrics.seconds,
      firstLoss: sft ? sft.firstLoss : metrics.loss,
      lastLoss: metrics.loss,
    };
    this.state = { ...this.state, sft: stage };
    onEvent({ type: "sft", metrics });
    this.#noteUpdates(`SFT step ${step}`, [metrics]);
  }

  recordEvaluation(measured: Evaluation): void {
    const { run, onEvent } = this.#parts;
    const { state, metrics, samples } = heldOutLines(
      this.#parts,
      this.state,
      measured,
    );
    run.append({ samples, evals: [metrics] });
    this.state = state;
    this.unsaved = true;
    onEvent({ type: "evaluation", metrics });
    this.#tell(this.#diagnoser.addEvaluation(metrics));
  }

  async checkpoint(
    peak: number,
    save: (state: RunState) => Promise<void>,
  ): Promise<void> {
    const peakMemoryBytes = Math.max(this.state.peakMemoryBytes, peak);
    this.state = { ...this.state, peakMemoryBytes };
    await save(this.state);
    this.saved = this.state;
    this.unsaved = false;
    this.#savedAt = performance.now();
    this.#parts.onEvent({ type: "checkpoint", step: this.state.step });
  }

  #noteUpdates(label: string, updates: OptimizerMetrics[]): void {
    const { state } = this;
    for (const { applied } of updates) {
      state.nonFiniteStreak = applied ? 0 : state.nonFiniteStreak + 1;
      if (!applied) state.nonFiniteUpdates++;
    }
    this.unsaved = true;
    this.midUpdate = false;
    if (updates.every(({ applied }) => applied)) return;
    this.#notify(
      `${label}: the gradient was not finite, so that update was skipped (${state.nonFiniteUpdates} so far).`,
    );
  }

  #clock(state = this.state): Clock {
    return clockOf(state, this.#parts.rows);
  }

  #tell(findings: Finding[]): void {
    for (const finding of findings) {
      this.#parts.onEvent({ type: "finding", finding });
    }
  }

  #notify(message: string): void {
    this.#parts.onEvent({ type: "notice", message });
  }
}
