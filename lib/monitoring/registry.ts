/** A process's Prometheus registry, with the metrics that every service has. */

import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { sum } from "../arrays.ts";
import { descendantsOf, residentBytes } from "./processes.ts";

/** Gauges that prom-client names as if they were counters. */
const MISNAMED = ["handles", "requests", "resources"].map(
  (kind) => `nodejs_active_${kind}_total`,
);

/** In seconds, from a built-in reward's call to a large model's download. */
export const DURATIONS = [
  0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600,
];

export function createRegistry(): Registry {
  const registry = new Registry();
  // At its default of 10 ms, the lag's timer keeps an idle service awake.
  collectDefaultMetrics({
    register: registry,
    eventLoopMonitoringPrecision: 100,
  });
  for (const name of MISNAMED) registry.removeSingleMetric(name);
  reading(
    registry,
    "cohort_children_resident_memory_bytes",
    "Resident memory of the service's engines, plug-ins and sandboxes.",
    () => sum(descendantsOf(process.pid).map(residentBytes)),
  );
  return registry;
}

/** A gauge that is read at each scrape, and is left out if it cannot be. */
export function reading(
  registry: Registry,
  name: string,
  help: string,
  read: () => number,
): void {
  new Gauge({
    name,
    help,
    registers: [registry],
    collect(): void {
      try {
        this.set(read());
      } catch {
        this.remove();
      }
    },
  });
}

/** The same, with a series for each value of a label. */
export function readings(
  registry: Registry,
  { name, help, label }: { name: string; help: string; label: string },
  read: () => Promise<Record<string, number>>,
): void {
  new Gauge({
    name,
    help,
    labelNames: [label],
    registers: [registry],
    async collect(): Promise<void> {
      const values = await read().catch(() => ({}));
      this.reset();
      for (const [key, value] of Object.entries(values)) {
        this.set({ [label]: key }, value);
      }
    },
  });
}

/** Each series starts at 0, since `rate` cannot see the step that creates one. */
export function tally<Value extends string>(
  registry: Registry,
  { name, help, label }: { name: string; help: string; label: string },
  values: readonly Value[],
): (value: Value, amount?: number) => void {
  const labelNames = [label];
  const counter = new Counter({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  for (const value of values) counter.inc({ [label]: value }, 0);
  return (value, amount = 1) => counter.inc({ [label]: value }, amount);
}
