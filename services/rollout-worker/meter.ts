/** A rollout worker's Prometheus metrics. */

import { Histogram, type Registry } from "prom-client";
import { DURATIONS, tally } from "../../lib/monitoring/registry.ts";
import type { OnWorkerEvent } from "./events.ts";

export function workerMeter(registry: Registry): OnWorkerEvent {
  const answered = tally(
    registry,
    {
      name: "cohort_worker_rollouts_total",
      help: "Rollouts answered: with a group, with their own failure, or with an outage.",
      label: "outcome",
    },
    ["group", "failure", "outage"],
  );
  const loads = new Histogram({
    name: "cohort_worker_weight_load_duration_seconds",
    help: "Time to fetch a version and load it.",
    buckets: DURATIONS,
    registers: [registry],
  });
  return (event) => {
    if (event.type === "version") loads.observe(event.seconds);
    if (event.type === "group") answered("group");
    if (event.type === "failure") {
      answered(event.cause === "outage" ? "outage" : "failure");
    }
  };
}
