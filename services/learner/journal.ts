/** The learner's account of a run: its logs, its events, its state and its summary. */

import type { GroupAdvantages } from "../../lib/algorithms/advantages.ts";
import { at, sum } from "../../lib/arrays.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Adapter } from "../../lib/model/adapter.ts";
import type {
  Evaluation,
  RunState,
  Snapshot,
} from "../../lib/runs/checkpoints.ts";
import type { RunWriter } from "../../lib/runs/writer.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type {
  Example,
  Summary,
  UpdateMetrics,
} from "../../lib/telemetry/metrics.ts";
import { replyMetrics, sampleRecords } from "../../lib/telemetry/replies.ts";
import type { StepCost } from "../../lib/telemetry/step-meter.ts";
import { type Settled, withGroups } from "./dispatcher.ts";
import { watchForHints } from "./hints.ts";

/** The summary shows a few replies, out of an evaluation's first. */
const EXAMPLES = 3;
const CANDIDATES = 32;

const START: RunState = {
  step: 0,
  position: 0,
  seconds: 0,
  setAsidePrompts: 0,
  setAside: [],
  nonFiniteUpdates: 0,
  rewardErrors: 0,
  peakMemoryBytes: 0,
  firstEvaluation: null,
  lastEvaluation: null,
  lastSamples: [],
};

export interface StepOutcome {
  /** Every place that the step used up, in the data order. */
  places: Settled[];
  /** One for each place that has a group. */
  advantages: GroupAdvantages[];
  update: UpdateMetrics;
  cost: StepCost;
}

export class Journal {
  readonly state: RunState;
  /** Something has been recorded since the last checkpoint. */
  unsaved = false;
  readonly #job: Job;
  readonly #run: RunWriter;
  readonly #onEvent: OnEvent;
  readonly #hints: ReturnType<typeof watchForHints>;
  #savedAt = performance.now();

  constructor(job: Job, run: RunWriter, onEvent: OnEvent, state = START) {
    this.state = { ...state };
    this.#job = job;
    this.#run = run;
    this.#onEvent = onEvent;
    this.#hints = watchForHints(job);
  }

  recordStep({ places, advantages, update, cost }: StepOutcome): void {
    const { state } = this;
    const step = state.step + 1;
    const { epoch } = this.#run;
    const trained = withGroups(places);
    const groups = trained.map(({ group }) => group);
    const samples = trained.map(({ order, group }, index) =>
      sampleRecords(step, order.row, group, at(advantages, index).advantages),
    );
    const lags = groups.map(({ policy }) => state.step - policy.version);
    const replies = replyMetrics(groups);
    const tokens = replies.replyTokens * samples.flat().length;
    const metrics = {
      step,
      epoch,
      ...replies,
      flatShare: advantages.filter(({ flat }) => flat).length / groups.length,
      stalenessMean: sum(lags) / lags.length,
      stalenessMax: lags.reduce((a, b) => Math.max(a, b)),
      reissued: sum(places.map(({ issues }) => Math.max(0, issues - 1))),
      setAside: places.length - trained.length,
      ...update,
      ...cost,
      tokensPerSecond: tokens / cost.seconds,
    };
    this.#run.append({
      samples: samples.flat(),
      groups: places.map(({ order, group, issues, error }, offset) => ({
        step,
        epoch,
        position: state.position + offset,
        group: order.id,
        place: order.row.place,
        version: group?.policy.version ?? null,
        issues,
        setAside: error,
      })),
      metrics: [metrics],
    });

    state.step = step;
    state.position += places.length;
    state.setAsidePrompts += metrics.setAside;
    const setAside = new Map(state.setAside);
    for (const { order, error } of places) {
      if (error !== null) setAside.set(order.row.place, error);
    }
    state.setAside = [...setAside];
    state.seconds += cost.seconds;
    state.rewardErrors += replies.rewardErrors;
    state.nonFiniteUpdates += update.applied ? 0 : 1;
    state.lastSamples = samples.slice(0, EXAMPLES).map((list) => at(list, 0));
    this.unsaved = true;

    this.#onEvent({ type: "step", metrics });
    const notices = this.#hints(metrics);
    if (!update.applied) {
      notices.push(
        `Step ${step}: the gradient was not finite, so the weights were left as they were (${state.nonFiniteUpdates} so far).`,
      );
    }
    for (const message of notices) this.#onEvent({ type: "notice", message });
  }

  recordEvaluation({ metrics, samples }: Evaluation): void {
    this.#run.append({ samples, evals: [metrics] });
    const kept = { metrics, samples: samples.slice(0, CANDIDATES) };
    this.state.firstEvaluation ??= kept;
    this.state.lastEvaluation = kept;
    this.state.rewardErrors += metrics.rewardErrors;
    this.unsaved = true;
    this.#onEvent({ type: "evaluation", metrics });
  }

  /** True if waiting one more step, as long as the mean, would make it late. */
  get checkpointDue(): boolean {
    const { everySeconds, everySteps } = this.#job.checkpoint;
    const { step, seconds } = this.state;
    const age = (performance.now() - this.#savedAt) / 1000;
    const onCount = everySteps !== null && step % everySteps === 0;
    return onCount || age + seconds / step >= everySeconds;
  }

  checkpoint(tensors: Omit<Snapshot, "state">, peakMemoryBytes: number): void {
    const { state } = this;
    state.peakMemoryBytes = Math.max(state.peakMemoryBytes, peakMemoryBytes);
    this.#run.checkpoint({ ...tensors, state });
    this.unsaved = false;
    this.#savedAt = performance.now();
    this.#onEvent({ type: "checkpoint", step: state.step });
  }

  finish(adapter: Adapter, skippedPrompts: number): Summary {
    const { state } = this;
    const { firstEvaluation: first, lastEvaluation: last } = state;
    return this.#run.finish(adapter, {
      steps: state.step,
      accuracyBefore: first?.metrics.accuracy ?? null,
      accuracyAfter: last?.metrics.accuracy ?? null,
      cutOffShareBefore: first?.metrics.cutOffShare ?? null,
      cutOffShareAfter: last?.metrics.cutOffShare ?? null,
      rewardBefore: first?.metrics.reward ?? null,
      rewardAfter: last?.metrics.reward ?? null,
      evalPrompts: last?.metrics.prompts ?? 0,
      secondsPerStep: state.seconds / state.step,
      peakMemoryBytes: state.peakMemoryBytes,
      skippedPrompts,
      setAsidePrompts: state.setAsidePrompts,
      nonFiniteUpdates: state.nonFiniteUpdates,
      rewardErrors: state.rewardErrors,
      examples: examplesOf(state),
    });
  }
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
