/** What the rules remember of a run. It grows with the logarithm of the steps. */

import type { Job } from "../job/schema.ts";
import type { EvalMetrics } from "../telemetry/metrics.ts";
import { type Point, pointOf, type StepLine } from "./point.ts";
import { Window } from "./window.ts";

export type EvalLine = Pick<EvalMetrics, "step" | "prompts"> & {
  accuracy: number | null;
};

interface HeldOut {
  step: number;
  accuracy: number;
  prompts: number;
  /** The steps that led up to it. Null at step 0. */
  training: Window | null;
}

/** The recent steps are the last third of the run, within these bounds. */
const RECENT = { fewest: 4, most: 50, mostGroups: 400 };

export class History {
  step = 0;
  /** The job has no steps left. */
  over = false;
  /** The recent steps as they were at step 4, 8, 16 and so on. */
  readonly #marks: Window[] = [];
  /** For each reward, the groups so far, until it has differed within one. */
  readonly quietGroups: Map<string, number>;
  everRight = false;
  /** The evaluations since SFT: their number, and three of them. */
  heldOut: {
    count: number;
    first: HeldOut;
    best: HeldOut;
    last: HeldOut;
  } | null = null;
  readonly #job: Job;
  readonly #most: number;
  /** The run's first steps, and its latest. */
  readonly #opening: Point[] = [];
  readonly #points: Point[] = [];

  constructor(job: Job) {
    this.#job = job;
    this.#most = Math.max(
      RECENT.most,
      Math.ceil(RECENT.mostGroups / job.batch.prompts),
    );
    const weighted = job.rewards.filter(({ weight }) => weight !== 0);
    this.quietGroups = new Map(weighted.map(({ name }) => [name, 0]));
  }

  addStep(line: StepLine): void {
    const point = pointOf(this.#job, line);
    this.step = line.step;
    this.over = line.stepsLeft === 0;
    this.everRight ||= point.accuracy > 0;
    if (this.#opening.length < this.#most) this.#opening.push(point);
    if (this.#points.push(point) > 2 * this.#most) {
      this.#points.splice(0, this.#most);
    }
    for (const [name, groups] of this.quietGroups) {
      const varied = line.variedShares?.[name] ?? 1 - point.flat;
      if (varied === 0) this.quietGroups.set(name, groups + point.groups);
      else this.quietGroups.delete(name);
    }
    if (this.step >= RECENT.fewest * 2 ** this.#marks.length) {
      this.#marks.push(this.recent());
    }
  }

  addEvaluation({ step, accuracy, prompts }: EvalLine): void {
    if (accuracy === null || prompts === 0) return;
    const training = step > 0 ? this.recent() : null;
    const last = { step, accuracy, prompts, training };
    // The one after SFT takes the place of the one before it.
    const old = step > 0 ? this.heldOut : null;
    this.heldOut = {
      count: (old?.count ?? 0) + 1,
      first: old?.first ?? last,
      best: old && old.best.accuracy >= accuracy ? old.best : last,
      last,
    };
  }

  recent(): Window {
    return new Window(this.#points.slice(-this.#third()));
  }

  /** The first four steps, once they have been taken. */
  get start(): Window | undefined {
    return this.#marks[0];
  }

  /** Stretches to compare `recent` with: the first third, and then ever later ones. */
  before(recent: Window): Window[] {
    const opening = new Window(this.#opening.slice(0, this.#third()));
    return [opening, ...this.#marks].filter(({ to }) => to < recent.from);
  }

  #third(): number {
    const third = Math.max(RECENT.fewest, Math.ceil(this.step / 3));
    return Math.min(third, this.#most);
  }

  /** As many of the steps just before `step` as are remembered, up to 50. */
  leadingTo(step: number): Window {
    const earlier = this.#points.filter((point) => point.step < step);
    return new Window(earlier.slice(-RECENT.most));
  }
}
