import { thisMachine } from "../../lib/engine/plan.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { learnerMeter } from "../../services/learner/meter.ts";
import { serveLearner } from "../../services/learner/service.ts";
import type { Context } from "./start.ts";

export function run(context: Context): Promise<void> {
  const { id, settings, links, membership, log, signal } = context;
  const { registry, leaseMs, threads = thisMachine("cpu").cores } = settings;
  return serveLearner(
    {
      id,
      store: new JobStore(registry.dataFolder),
      registry,
      queues: links.coordination.queues,
      weights: links.published,
      grader: links.grader,
      leaseMs,
      threads,
      announce: (line) => void membership.update({ line }).catch(() => {}),
      trouble: () => links.coordination.trouble(),
      meter: learnerMeter(context.metrics),
      log,
    },
    signal,
  );
}
