/** The API's Prometheus metrics: its requests, and the cluster as a whole. */

import { statfsSync } from "node:fs";
import type { FastifyInstance } from "fastify";
import { Histogram, type Registry } from "prom-client";
import { sum } from "../../lib/arrays.ts";
import { DURATIONS, reading, readings } from "../../lib/monitoring/registry.ts";
import { JOB_STATES } from "../../lib/store/history.ts";
import type { JobStore } from "../../lib/store/job-store.ts";
import { type Coordination, SERVICES } from "../../lib/transport/transport.ts";

export function meterRequests(registry: Registry, app: FastifyInstance): void {
  const durations = new Histogram({
    name: "cohort_http_request_duration_seconds",
    help: "Time to answer a request. That of a stream is how long it was open.",
    labelNames: ["method", "route", "code"],
    buckets: DURATIONS,
    registers: [registry],
  });
  app.addHook("onResponse", async ({ method, routeOptions }, reply) => {
    // A caller's own words would make a series each.
    const { url } = routeOptions;
    const labels = url ? { method, route: url } : { method: "", route: "" };
    durations.observe(
      { ...labels, code: reply.statusCode },
      reply.elapsedTime / 1000,
    );
  });
}

/** Every replica reports the same, so queries take the `max`. */
export function meterCluster(
  registry: Registry,
  { queues, roster }: Coordination,
  store: JobStore,
  dataFolder: string,
): void {
  readings(
    registry,
    {
      name: "cohort_queue_depth",
      help: "Rollouts that wait or that workers hold, and groups that learners have not taken.",
      label: "queue",
    },
    async () => {
      const depths = await queues.depths();
      return {
        rollouts: sum(depths.map(({ waiting, held }) => waiting + held)),
        groups: sum(depths.map(({ answered }) => answered)),
      };
    },
  );
  readings(
    registry,
    { name: "cohort_members", help: "Live services.", label: "role" },
    async () =>
      countsOf(
        SERVICES,
        (await roster.members()).map(({ service }) => service),
      ),
  );
  readings(
    registry,
    { name: "cohort_jobs", help: "Jobs in the run store.", label: "state" },
    async () =>
      countsOf(
        JOB_STATES,
        store.ids().map((id) => stateOf(store, id)),
      ),
  );
  for (const [name, blocks, help] of [
    ["free", "bavail", "Room left on the run store's volume."],
    ["size", "blocks", "Size of the run store's volume."],
  ] as const) {
    reading(registry, `cohort_store_${name}_bytes`, help, () => {
      const volume = statfsSync(dataFolder);
      return volume[blocks] * volume.bsize;
    });
  }
}

/** One damaged record must not hide the others. */
function stateOf(store: JobStore, id: string): string | undefined {
  try {
    return store.get(id)?.status.state;
  } catch {
    return undefined;
  }
}

function countsOf(
  keys: readonly string[],
  values: unknown[],
): Record<string, number> {
  return Object.fromEntries(
    keys.map((key) => [key, values.filter((value) => value === key).length]),
  );
}
