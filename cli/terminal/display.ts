/**
 * Progress, on standard error. Steps, evaluations and notices each get a line.
 * The task in hand is a live line on a terminal, and an occasional one elsewhere.
 */

import { createLogUpdate } from "log-update";
import { sum } from "../../lib/arrays.ts";
import { counted, duration, percent, score, size } from "../../lib/figures.ts";
import type { Progress } from "../../lib/progress.ts";
import { type RunEvent, STEP_TASKS } from "../../lib/telemetry/events.ts";
import type {
  EvalMetrics,
  SftMetrics,
  StepMetrics,
} from "../../lib/telemetry/metrics.ts";
import { findingLines } from "./findings.ts";
import { shortPath } from "./output.ts";
import { scoreLines } from "./scores.ts";
import { inert } from "./text.ts";

const REDRAW_MS = 250;
/** Without a terminal, a task in hand breaks a silence this long. */
const SILENCE_MS = 15_000;
/** A supervised stage may have thousands of short steps. About so many get a line. */
const SFT_LINES = 20;
const BAR_WIDTH = 20;

export class Display {
  readonly #live =
    process.stderr.isTTY && process.env.TERM !== "dumb"
      ? createLogUpdate(process.stderr, { showCursor: true })
      : null;
  readonly #timer = setInterval(() => this.#draw(), REDRAW_MS).unref();
  readonly #announced = new Set(Object.values(STEP_TASKS));
  #task: { progress: Progress; since: number } | null = null;
  #spokeAt = performance.now();
  #run = { step: 0, steps: 0 };
  #sftLosses: number[] = [];
  #closed = false;

  readonly show = (event: RunEvent): void => {
    if (event.type === "progress") {
      if (!this.#closed) this.#progress(event);
    } else if (event.type === "notice") {
      this.say(event.message);
    } else if (event.type === "finding") {
      this.say(findingLines(event.finding, process.stderr).join("\n"));
    } else if (event.type === "start") {
      this.begin(event, `Training in ${shortPath(event.folder)}`);
    } else if (event.type === "sft") {
      this.#sftStep(event.metrics);
    } else if (event.type === "step") {
      this.finishTask(this.#stepLine(event.metrics));
    } else if (event.type === "evaluation") {
      this.finishTask(evaluationLines(event.metrics).join("\n  "));
    }
  };

  begin(run: { step: number; steps: number }, line: string): void {
    this.#run = run;
    this.finishTask(line);
  }

  finishTask(line: string): void {
    this.#task = null;
    this.say(line);
  }

  say(line: string): void {
    this.#live?.clear();
    process.stderr.write(`${inert(line)}\n`);
    this.#spokeAt = performance.now();
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#live?.clear();
  }

  #progress(progress: Progress): void {
    const same = this.#task?.progress.task === progress.task;
    const since = (same && this.#task?.since) || performance.now();
    this.#task = { progress, since };
    if (this.#live) {
      if (!same) this.#draw();
    } else if (!this.#announced.has(progress.task)) {
      this.#announced.add(progress.task);
      this.say(progress.task);
    }
  }

  #draw(): void {
    if (!this.#task) return;
    const { progress, since } = this.#task;
    const now = performance.now();
    const parts = [progress.task, duration((now - since) / 1000)];
    if ([STEP_TASKS.sampling, STEP_TASKS.updating].includes(progress.task)) {
      const { step, steps } = this.#run;
      parts.unshift(stepLabel(step + 1, steps), this.#bar(step / steps));
    } else if (progress.done !== undefined && progress.total) {
      const { done, total, unit } = progress;
      const amount = unit === "bytes" ? size : String;
      parts.splice(1, 0, this.#bar(done / total));
      parts.splice(2, 0, `${amount(done)} of ${amount(total)}`);
    }
    const line = inert(parts.filter(Boolean).join("  "));
    if (this.#live) this.#live(line);
    else if (now - this.#spokeAt > SILENCE_MS) this.say(line);
  }

  #bar(share: number): string {
    if (!this.#live) return "";
    const filled = Math.floor(BAR_WIDTH * Math.min(share, 1));
    return "█".repeat(filled).padEnd(BAR_WIDTH, "░");
  }

  /** A line's loss is the mean since the line before. */
  #sftStep({ step, steps, loss, learningRate }: SftMetrics): void {
    const losses = this.#sftLosses;
    losses.push(loss);
    const stride = Math.ceil(steps / SFT_LINES);
    if (step > 1 && step < steps && step % stride > 0) return;
    const mean = sum(losses) / losses.splice(0).length;
    const rate = learningRate.toExponential(1);
    const line = `SFT ${stepLabel(step, steps)}  loss ${score(mean)}  rate ${rate}`;
    if (step < steps) this.say(line);
    else this.finishTask(line);
  }

  /** It leads with the reward: on policy, the loss stays near 0 however it goes. */
  #stepLine(metrics: StepMetrics): string {
    const { step, seconds, stepsLeft, secondsLeft } = metrics;
    this.#run = { step, steps: step + stepsLeft };
    return [
      stepLabel(step, step + stepsLeft),
      `reward ${score(metrics.reward)}`,
      `flat ${percent(metrics.flatShare).padStart(4)}`,
      `cut off ${percent(metrics.cutOffShare).padStart(4)}`,
      `${metrics.tokensPerSecond.toFixed(0).padStart(5)} tokens/s`,
      duration(seconds).padStart(5),
      ...(stepsLeft > 0 ? [`${duration(secondsLeft).padStart(6)} left`] : []),
    ].join("  ");
  }
}

function stepLabel(step: number, steps: number): string {
  return `step ${String(step).padStart(String(steps).length)}/${steps}`;
}

function evaluationLines(metrics: EvalMetrics): string[] {
  const { step, sftSteps, accuracy, reward, cutOffShare, prompts } = metrics;
  const when = step === 0 && sftSteps ? "after SFT" : `at step ${step}`;
  const figures = [
    `accuracy ${percent(accuracy, 1)}`,
    ...(reward === accuracy ? [] : [`reward ${score(reward)}`]),
    `cut off ${percent(cutOffShare, 1)}`,
  ];
  const line = `Held out, ${when}: ${figures.join(", ")} (${counted(prompts, "prompt")}, ${duration(metrics.seconds)})`;
  const scores = scoreLines(metrics);
  return scores.length > 1 ? [line, ...scores] : [line];
}
