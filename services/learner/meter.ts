/**
 * A learner's Prometheus metrics. Its counters carry no job's name, so they outlive
 * jobs and their number does not grow.
 */

import { Counter, Gauge, type Registry } from "prom-client";
import { tally } from "../../lib/monitoring/registry.ts";
import type { OnEvent } from "../../lib/telemetry/events.ts";
import type { StepMetrics } from "../../lib/telemetry/metrics.ts";
import type { Ending } from "./endings.ts";
import { JobGauges } from "./job-gauges.ts";

export interface QueueMeter {
  dropped(reason: "stale" | "unawaited"): void;
  reissued(): void;
  /** After each survey. It is 0 if no rollout waits for a worker. */
  oldestWaiting(seconds: number): void;
}

export interface LearnerMeter extends QueueMeter {
  took(job: string): void;
  observe: OnEvent;
  letGo(ending: Pick<Ending, "level">): void;
}

const ENDINGS = { info: "orderly", warn: "fault", error: "failed" } as const;

export function learnerMeter(registry: Registry): LearnerMeter {
  const registers = [registry];
  const job = new JobGauges(registry);
  const counter = (name: string, help: string): Counter =>
    new Counter({ name: `cohort_learner_${name}_total`, help, registers });
  const tallyOf = <Value extends string>(
    name: string,
    help: string,
    label: string,
    ...values: Value[]
  ): ((value: Value, amount?: number) => void) =>
    tally(
      registry,
      { name: `cohort_learner_${name}_total`, help, label },
      values,
    );

  const steps = counter("steps", "Steps taken.");
  const tokens = counter(
    "reply_tokens",
    "Tokens in the replies of those steps.",
  );
  const skipped = counter(
    "non_finite_steps",
    "Steps with an update that was skipped.",
  );
  const reissues = counter(
    "reissues",
    "Rollouts that were lost or failed, and were issued again.",
  );
  const phase = tallyOf(
    "phase_seconds",
    "Wall time, by what the learner did. Compiling is part of the others.",
    "phase",
    "sampling",
    "updating",
    "evaluating",
    "sft",
    "compiling",
  );
  const used = tallyOf(
    "groups",
    "Places in the data order, by what became of them.",
    "outcome",
    "trained",
    "filtered",
    "set_aside",
  );
  const dropped = tallyOf(
    "dropped_groups",
    "Groups that came too stale, or that nothing awaited.",
    "reason",
    "stale",
    "unawaited",
  );
  const ended = tallyOf(
    "releases",
    "Jobs let go: finished, paused or drained, given back on a fault, or failed.",
    "outcome",
    ...Object.values(ENDINGS),
  );
  const age = new Gauge({
    name: "cohort_queue_oldest_age_seconds",
    help: "How long this learner's oldest rollout has waited for a worker.",
    registers,
  });

  function count(step: StepMetrics): void {
    steps.inc();
    tokens.inc(Math.round(step.replyTokens * step.replies));
    if (!step.applied) skipped.inc();
    phase("sampling", step.sampleSeconds);
    phase("updating", step.updateSeconds);
    phase("compiling", step.compileSeconds);
    used("trained", step.groups);
    used("filtered", step.filtered);
    used("set_aside", step.setAside);
  }

  return {
    took: (id) => job.follow(id),
    observe(event): void {
      job.observe(event);
      if (event.type === "step") count(event.metrics);
      if (event.type === "sft") phase("sft", event.metrics.seconds);
      if (event.type === "evaluation")
        phase("evaluating", event.metrics.seconds);
    },
    letGo({ level }): void {
      job.follow(null);
      age.set(0);
      ended(ENDINGS[level]);
    },
    dropped,
    reissued: () => reissues.inc(),
    oldestWaiting: (seconds) => age.set(seconds),
  };
}
