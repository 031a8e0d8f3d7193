/**
 * A run's logs as the points of charts, in the order in which they were measured.
 * Loggers read these from the files, so one that falls behind holds nothing in
 * memory and loses nothing.
 */

import type { Job } from "../job/schema.ts";
import type { TensorBoardOptions } from "../job/sections/loggers.ts";
import { LogReader } from "../runs/log-reader.ts";
import { eachScalar } from "../runs/scalars.ts";
import type { EvalMetrics, StepMetrics } from "../telemetry/metrics.ts";

/** Each counts its own steps: updates in `update`, data positions in `group`. */
export const SECTIONS = ["train", "eval", "sft", "before-sft", "update"];

export interface Point {
  section: string;
  /** It only rises within a section. */
  step: number;
  /** Of training and evaluation in all sittings, up to this point. */
  seconds: number;
  values: Map<string, number>;
}

/** These say which line it is, and measure nothing. */
const LABELS = ["step", "steps", "sftSteps", "position", "version"];

export class Points {
  readonly #hasSft: boolean;
  readonly #metrics: LogReader<"metrics">;
  readonly #evals: LogReader<"evals">;
  readonly #sft: LogReader<"sft">;
  readonly #groups: LogReader<"groups"> | null;
  readonly #samples: LogReader<"samples"> | null;
  #seconds = 0;
  #replies = 0;

  constructor(run: string, job: Job, detail?: TensorBoardOptions) {
    this.#hasSft = job.sft !== null;
    this.#metrics = new LogReader(run, "metrics");
    this.#evals = new LogReader(run, "evals");
    this.#sft = new LogReader(run, "sft");
    this.#groups = detail?.groups ? new LogReader(run, "groups") : null;
    this.#samples = detail?.replies ? new LogReader(run, "samples") : null;
  }

  /** About `limit` more, or all that there are for now. A step is never split. */
  take(limit: number): Point[] {
    const points: Point[] = [];
    for (let more = this.#next(); more; more = this.#next()) {
      for (const point of more) points.push(point);
      if (points.length >= limit) break;
    }
    return points;
  }

  #next(): Point[] | null {
    const evaluation = this.#evals.peek();
    const sft = this.#sft.peek();
    const step = this.#metrics.peek();
    const isFirst = sft
      ? evaluation?.step === 0 && !evaluation.sftSteps
      : (evaluation?.step ?? 0) < (step?.step ?? Infinity);
    if (evaluation && isFirst) {
      this.#pass(this.#evals, evaluation);
      return [this.#ofEvaluation(evaluation)];
    }
    if (sft) {
      this.#pass(this.#sft, sft);
      return [this.#point("sft", sft.step, sft)];
    }
    if (!step) return null;
    const points = this.#ofStep(step);
    this.#pass(this.#metrics, step);
    return points.map((point) => ({ ...point, seconds: this.#seconds }));
  }

  #pass(log: { skip(): void }, { seconds }: { seconds: number }): void {
    log.skip();
    this.#seconds += seconds;
  }

  #ofEvaluation({ scores = {}, ...line }: EvalMetrics): Point {
    const shares = Object.entries(scores).map(([name, s]) => [name, s.value]);
    const { step, sftSteps } = line;
    // Both sides of SFT are at step 0.
    const isBase = this.#hasSft && step === 0 && !sftSteps;
    const values = { ...line, ...Object.fromEntries(shares) };
    return this.#point(isBase ? "before-sft" : "eval", step, values);
  }

  #ofStep(line: StepMetrics): Point[] {
    const { step, updates, perUpdate = [] } = line;
    const isDue = (detail: { step: number }): boolean => detail.step <= step;
    const replies = (this.#samples?.take(isDue) ?? [])
      .filter(({ split }) => split === "train")
      .map(({ parts: rewardParts, reward, correct, advantage, turns }) => {
        const values = { reward, rewardParts, correct, advantage, turns };
        return this.#point("reply", ++this.#replies, values);
      });
    const groups = (this.#groups?.take(isDue) ?? []).map((group) =>
      this.#point("group", group.position, group),
    );
    const ofUpdates = perUpdate.map((update, index) =>
      this.#point("update", updates - perUpdate.length + index + 1, update),
    );
    const train = this.#point("train", step, line);
    return [...replies, ...groups, ...ofUpdates, train];
  }

  #point(section: string, step: number, line: object): Point {
    const values = new Map<string, number>();
    eachScalar(line, (name, value) => values.set(name, value));
    for (const label of LABELS) values.delete(label);
    return { section, step, seconds: this.#seconds, values };
  }
}
