/**
 * Progress, on standard error. Steps, evaluations and notices each get a line.
 * The task in hand is a live line on a terminal, and an occasional one elsewhere.
 */

import { createLogUpdate } from "log-update";
import { sum } from "../../lib/arrays.ts";
import type { Progress } from "../../lib/progress.ts";
import { type RunEvent, STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { EvalMetrics, StepMetrics } from "../../lib/telemetry/metrics.ts";
import { shortPath } from "./output.ts";
import { counted, duration, inert, percent, score, size } from "./text.ts";

const REDRAW_MS = 250;
/** Without a terminal, a task in hand breaks a silence this long. */
const SILENCE_MS = 15_000;
/** The time left goes by this many of the latest steps. */
const RECENT_STEPS = 5;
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
  #recentSeconds: number[] = [];
  #closed = false;

  readonly show = (event: RunEvent): void => {
    if (event.type === "progress") {
      if (!this.#closed) this.#progress(event);
    } else if (event.type === "notice") {
      this.say(event.message);
    } else if (event.type === "start") {
      this.begin(event, `Training in ${shortPath(event.folder)}`);
    } else if (event.type === "step") {
      this.finishTask(this.#stepLine(event.metrics));
    } else if (event.type === "evaluation") {
      this.finishTask(evaluationLine(event.metrics));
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
    if (Object.values(STEP_TASKS).includes(progress.task)) {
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

  #stepLine(metrics: StepMetrics): string {
    const { step, seconds, compileSeconds } = metrics;
    const { steps } = this.#run;
    this.#run = { step, steps };
    // Compiling is soon over, so it says nothing of the steps to come.
    const recent = [...this.#recentSeconds, seconds - compileSeconds];
    this.#recentSeconds = recent.slice(1 - RECENT_STEPS);
    const left = Math.max(0, ((steps - step) * sum(recent)) / recent.length);
    return [
      stepLabel(step, steps),
      `reward ${score(metrics.reward)}`,
      `cut off ${percent(metrics.cutOffShare).padStart(4)}`,
      `${metrics.tokensPerSecond.toFixed(0).padStart(5)} tokens/s`,
      duration(seconds).padStart(5),
      ...(step < steps ? [`${duration(left).padStart(6)} left`] : []),
    ].join("  ");
  }
}

function stepLabel(step: number, steps: number): string {
  return `step ${String(step).padStart(String(steps).length)}/${steps}`;
}

function evaluationLine(metrics: EvalMetrics): string {
  const { step, accuracy, cutOffShare, prompts, seconds } = metrics;
  return `Held out, at step ${step}: accuracy ${percent(accuracy, 1)}, cut off ${percent(cutOffShare, 1)} (${counted(prompts, "prompt")}, ${duration(seconds)})`;
}
