/** The Prometheus series of the job that a learner holds. They go when it lets go. */

import { Gauge, type Registry } from "prom-client";
import type { Finding } from "../../lib/diagnosis/findings.ts";
import type { RunEvent } from "../../lib/telemetry/events.ts";
import type { StepMetrics } from "../../lib/telemetry/metrics.ts";

type Figure = {
  [Key in keyof StepMetrics]-?: StepMetrics[Key] extends number | null
    ? Key
    : never;
}[keyof StepMetrics];

/** Of the last step. Each name follows `cohort_job_`. */
const OF_A_STEP = {
  reward: ["reward", "Mean reward."],
  accuracy_ratio: ["accuracy", "Share of replies that were right."],
  loss: ["loss", "Loss."],
  kl: ["kl", "KL to the reference, in nats a token."],
  entropy: ["samplerEntropy", "Entropy of the replies, in nats a token."],
  gradient_norm: ["gradNorm", "Gradient norm, before clipping."],
  learning_rate: ["learningRate", "Learning rate."],
  clipped_ratio: ["clippedShare", "Share of tokens whose gradient a clip cut."],
  logprob_gap: [
    "logprobGapMean",
    "Mean gap between sampler and learner, in nats.",
  ],
  reply_tokens: ["replyTokens", "Mean length of a reply."],
  cut_off_ratio: ["cutOffShare", "Share of replies that reached the cap."],
  flat_ratio: ["flatShare", "Share of groups whose rewards were all equal."],
  staleness_versions: ["stalenessMean", "Mean staleness of the groups."],
  step_duration_seconds: ["seconds", "Wall time of the step."],
  remaining_seconds: ["secondsLeft", "Estimated time to the job's end."],
} satisfies Record<string, [Figure, string]>;

const OTHERS = {
  step: "Steps taken.",
  planned_steps: "Steps that the job will take.",
  held_out_reward: "Mean reward of the last evaluation.",
  held_out_accuracy_ratio: "Accuracy of the last evaluation.",
  progress_timestamp_seconds: "When the learner last finished any work on it.",
};

type Name = keyof typeof OF_A_STEP | keyof typeof OTHERS;

export class JobGauges {
  readonly #gauges = new Map<string, Gauge>();
  readonly #findings: Gauge;
  readonly #standing = new Map<string, Finding>();
  #job: string | null = null;

  constructor(registry: Registry) {
    const gauge = (name: string, help: string, ...more: string[]): Gauge =>
      new Gauge({
        name: `cohort_job_${name}`,
        help,
        labelNames: ["job_id", ...more],
        registers: [registry],
      });
    for (const [name, [, help]] of Object.entries(OF_A_STEP)) {
      this.#gauges.set(name, gauge(name, help));
    }
    for (const [name, help] of Object.entries(OTHERS)) {
      this.#gauges.set(name, gauge(name, help));
    }
    const help = "1 for each finding of the diagnosis that stands.";
    this.#findings = gauge("finding", help, "code", "severity");
  }

  /** Drops every series of the job before. */
  follow(job: string | null): void {
    for (const gauge of this.#gauges.values()) gauge.reset();
    this.#findings.reset();
    this.#standing.clear();
    this.#job = job;
    this.#set("progress_timestamp_seconds", Date.now() / 1000);
  }

  observe(event: RunEvent): void {
    if (event.type === "notice") return;
    this.#set("progress_timestamp_seconds", Date.now() / 1000);
    if (event.type === "start") {
      this.#set("step", event.step);
      this.#set("planned_steps", event.steps);
    } else if (event.type === "step") {
      const { metrics } = event;
      this.#set("step", metrics.step);
      this.#set("planned_steps", metrics.step + metrics.stepsLeft);
      for (const [name, [key]] of Object.entries(OF_A_STEP)) {
        this.#set(name as Name, metrics[key]);
      }
    } else if (event.type === "evaluation") {
      this.#set("held_out_reward", event.metrics.reward);
      this.#set("held_out_accuracy_ratio", event.metrics.accuracy);
    } else if (event.type === "finding") {
      this.#note(event.finding);
    }
  }

  /** A figure that a step lacks is absent, and not its last value or 0. */
  #set(name: Name, value: number | null): void {
    if (this.#job === null) return;
    const gauge = this.#gauges.get(name);
    if (value === null) gauge?.reset();
    else gauge?.set({ job_id: this.#job }, value);
  }

  #note(finding: Finding): void {
    if (this.#job === null) return;
    if (finding.until === null) this.#standing.set(finding.code, finding);
    else this.#standing.delete(finding.code);
    this.#findings.reset();
    for (const { code, severity } of this.#standing.values()) {
      this.#findings.set({ job_id: this.#job, code, severity }, 1);
    }
  }
}
