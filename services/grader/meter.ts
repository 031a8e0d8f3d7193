/** A grader's Prometheus metrics. */

import { Histogram, type Registry } from "prom-client";
import { DURATIONS, tally } from "../../lib/monitoring/registry.ts";
import type { GraderEvent } from "./service.ts";

export function graderMeter(registry: Registry): (event: GraderEvent) => void {
  const count = tally(
    registry,
    {
      name: "cohort_grader_groups_total",
      help: "Groups: graded, graded with a reward's error, dropped as late, or refused.",
      label: "outcome",
    },
    ["graded", "error", "dropped", "refused"],
  );
  const durations = new Histogram({
    name: "cohort_grader_duration_seconds",
    help: "Time to grade a group, once its turn has come.",
    buckets: DURATIONS,
    registers: [registry],
  });
  return (event) => {
    if (event.type !== "graded") return count(event.type);
    durations.observe(event.seconds);
    count(event.error ? "error" : "graded");
  };
}
