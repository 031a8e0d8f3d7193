/**
 * Each step's groups, taken in the data order while the workers sample ahead.
 *
 * A place is admitted only when the step that will train on it is within the
 * staleness limit of the weights of the moment. So no group expires while it
 * waits, slow prompts count like quick ones, and the queues hold at most
 * limit + 1 steps. One number, the position, says which ids have been applied.
 */

import { isFlat, isScored } from "../../lib/algorithms/advantages.ts";
import {
  rewardParts,
  withLengthPenalty,
} from "../../lib/algorithms/length-penalty.ts";
import type { Remaining } from "../../lib/algorithms/remaining.ts";
import { range } from "../../lib/arrays.ts";
import { CohortError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { RunState } from "../../lib/runs/state.ts";
import { type OnEvent, STEP_TASKS } from "../../lib/telemetry/events.ts";
import type { Group } from "../../lib/transport/messages.ts";
import type { Collector } from "./collector.ts";
import { trainingOrders } from "./orders.ts";
import type { Prompts } from "./prompts.ts";
import type { Settled } from "./settled.ts";

/** So many prompts failing in a row point at the job, not at the prompts. */
export const FATAL_STREAK = 8;

export type Flatness = "too easy" | "too hard" | "all alike" | "unscored";

/** What became of one place in the data order. */
export type Place = Settled & {
  /** Why its group teaches nothing, if so. */
  flat: Flatness | null;
  /** It was flat, and a later prompt took its place in the step. */
  filtered: boolean;
};

export function trainedPlaces(places: Place[]): (Place & { group: Group })[] {
  return places.filter(
    (place): place is Place & { group: Group } =>
      place.group !== null && !place.filtered,
  );
}

/**
 * Gives a function for the places of the step that starts at `position`. A place
 * that is set aside or filtered makes room for one more, while the data lasts.
 */
export function trainingBatches(
  job: Job,
  prompts: Prompts,
  collector: Collector,
  onEvent: OnEvent,
): (
  state: Pick<RunState, "position" | "setAside">,
  left: Remaining,
) => Promise<Place[]> {
  const orderAt = trainingOrders(job, prompts);
  const { maxStaleness } = job.rollouts;
  const total = job.batch.prompts;
  let streak = 0;

  return async ({ position, ...state }, left) => {
    const setAside = new Map(state.setAside);
    if (setAside.size >= prompts.rows.length) {
      throw new CohortError(
        "Every prompt has been set aside. See groups.jsonl for why.",
      );
    }
    const admitted = Math.min(maxStaleness + 1, left.steps) * total;
    const places: Place[] = [];
    let refills = job.batch.refills * total;
    for (let done = 0; done < total && places.length < left.prompts; ) {
      const unused = left.prompts - places.length;
      const { outstanding } = collector;
      // A synchronous step asks in whole rounds, so timing cannot shape a batch.
      if (maxStaleness > 0 || outstanding === 0) {
        const next = position + places.length + outstanding;
        const room = Math.min(admitted - done, unused) - outstanding;
        const orders = range(room).map((offset) => orderAt(next + offset));
        collector.request(orders, setAside);
      }

      const task = STEP_TASKS.sampling;
      onEvent({ type: "progress", task, done, total, unit: "prompts" });
      const place = placeOf(job, await collector.next(maxStaleness));
      places.push(place);
      if (place.group) {
        const replaceable = refills > 0 && unused > total - done;
        place.filtered = place.flat !== null && replaceable;
        if (place.filtered) refills--;
        else done++;
        streak = 0;
      } else if (place.issues > 0 && ++streak === FATAL_STREAK) {
        throw new CohortError(
          `${FATAL_STREAK} prompts in a row failed every try. The last was ${place.order.row.place}: ${place.error}`,
        );
      }
    }
    collector.requireSomeReward();
    return places;
  };
}

function placeOf(job: Job, settled: Settled): Place {
  if (!settled.group) return { ...settled, flat: null, filtered: false };
  const replies = settled.group.replies.map((reply) =>
    withLengthPenalty(job, reply),
  );
  const group = { ...settled.group, replies };
  return { ...settled, group, flat: flatnessOf(job, group), filtered: false };
}

function flatnessOf(job: Job, { replies }: Group): Flatness | null {
  const grades = replies.map(({ grade }) => grade);
  if (!isFlat(job.advantages, rewardParts(job), grades)) return null;
  const scored = grades.filter(({ reward }) => isScored(reward));
  if (scored.length === 0) return "unscored";
  if (scored.every(({ correct }) => correct)) return "too easy";
  return scored.some(({ correct }) => correct) ? "all alike" : "too hard";
}
