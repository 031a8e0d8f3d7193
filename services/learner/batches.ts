/**
 * Each step's groups, taken in the data order while the workers sample ahead.
 *
 * A place is admitted only when the step that will train on it is within the
 * staleness limit of the weights of the moment. So no group expires while it
 * waits, slow prompts count like quick ones, and the queues hold at most
 * limit + 1 steps. One number, the position, says which ids have been applied.
 */

import { range } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { RunState } from "../../lib/runs/checkpoints.ts";
import { type OnEvent, STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { Collector } from "./collector.ts";
import type { Settled } from "./dispatcher.ts";
import { trainingOrders } from "./orders.ts";
import type { Prompts } from "./prompts.ts";

/** So many prompts failing in a row point at the job, not at the prompts. */
export const FATAL_STREAK = 8;

/**
 * Gives a function for the places of the step that follows `step` steps and
 * starts at `position`. A place that is set aside makes room for one more.
 */
export function trainingBatches(
  job: Job,
  prompts: Prompts,
  collector: Collector,
  onEvent: OnEvent,
): (
  state: Pick<RunState, "step" | "position" | "setAside">,
) => Promise<Settled[]> {
  const orderAt = trainingOrders(job, prompts);
  const { maxStaleness } = job.rollouts;
  const total = job.batch.prompts;
  let streak = 0;

  return async ({ step, position, ...state }) => {
    const setAside = new Map(state.setAside);
    if (setAside.size >= prompts.rows.length) {
      throw new CohortError(
        "Every prompt has been set aside. See groups.jsonl for why.",
      );
    }
    const admitted = Math.min(maxStaleness + 1, job.steps - step) * total;
    const places: Settled[] = [];
    for (let done = 0; done < total; ) {
      const next = position + places.length + collector.outstanding;
      const room = admitted - done - collector.outstanding;
      const orders = range(room).map((offset) => orderAt(next + offset));
      collector.request(orders, setAside);

      const task = STEP_TASKS.sampling;
      onEvent({ type: "progress", task, done, total, unit: "prompts" });
      const settled = await collector.next(maxStaleness);
      places.push(settled);
      if (settled.group) {
        done++;
        streak = 0;
      } else if (settled.issues > 0 && ++streak === FATAL_STREAK) {
        throw new CohortError(
          `${FATAL_STREAK} prompts in a row failed every try. The last was ${settled.order.row.place}: ${settled.error}`,
        );
      }
    }
    collector.requireSomeReward();
    return places;
  };
}
