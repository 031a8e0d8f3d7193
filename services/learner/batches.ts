/**
 * Each step's groups, taken in the data order while the workers sample ahead.
 *
 * A place is admitted only when the step that will train on it is within the
 * staleness limit of the weights of the moment. So no group expires while it
 * waits, slow prompts count like quick ones, and the queues hold at most
 * limit + 1 steps. One number, the position, says which ids have been applied.
 */

import { range } from "../../lib/arrays.ts";
import type { Job } from "../../lib/job/schema.ts";
import { type OnEvent, STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { Collector } from "./collector.ts";
import type { Settled } from "./dispatcher.ts";
import { trainingOrders } from "./orders.ts";
import type { Prompts } from "./prompts.ts";

/**
 * Gives a function for the places of the step that follows `step` steps and
 * starts at `position`. A place that is set aside makes room for one more.
 */
export function trainingBatches(
  job: Job,
  prompts: Prompts,
  collector: Collector,
  onEvent: OnEvent,
): (state: { step: number; position: number }) => Promise<Settled[]> {
  const orderAt = trainingOrders(job, prompts);
  const { maxStaleness } = job.rollouts;
  const total = job.batch.prompts;

  return async ({ step, position }) => {
    const admitted = Math.min(maxStaleness + 1, job.steps - step) * total;
    const places: Settled[] = [];
    for (let done = 0; done < total; ) {
      const next = position + places.length + collector.outstanding;
      const room = admitted - done - collector.outstanding;
      collector.request(range(room).map((offset) => orderAt(next + offset)));

      const task = STEP_TASKS.sampling;
      onEvent({ type: "progress", task, done, total, unit: "prompts" });
      const settled = await collector.next(maxStaleness);
      places.push(settled);
      if (settled.group) done++;
    }
    collector.requireSomeReward();
    return places;
  };
}
