/** What a step adds to the run's logs, and the state that it leaves the run in. */

import { isScored } from "../../lib/algorithms/advantages.ts";
import type { Clock } from "../../lib/algorithms/clock.ts";
import { remaining } from "../../lib/algorithms/remaining.ts";
import { at } from "../../lib/arrays.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { RunState } from "../../lib/runs/state.ts";
import type {
  GroupRecord,
  SampleRecord,
  StepCost,
  StepMetrics,
} from "../../lib/telemetry/metrics.ts";
import { replyMetrics, sampleRecords } from "../../lib/telemetry/replies.ts";
import { recentReward, trendsAfter } from "../../lib/telemetry/trends.ts";
import { type Place, trainedPlaces } from "./batches.ts";
import { withGroups } from "./settled.ts";
import { groupFigures, groupMetrics, lossMetrics } from "./step-metrics.ts";
import { type Update, whyUntrained } from "./updates.ts";

/** The summary shows this many replies. */
export const EXAMPLES = 3;

export interface StepOutcome {
  /** Every place that the step used up, in the data order. */
  places: Place[];
  /** For each place that it trained on. */
  advantages: number[][];
  updates: Update[];
  cost: StepCost;
}

interface StepLines {
  metrics: StepMetrics;
  groups: GroupRecord[];
  samples: SampleRecord[];
  state: RunState;
}

export function clockOf(state: RunState, rows: number): Clock {
  const { step: steps, updates, position: prompts } = state;
  return { steps, updates, prompts, passes: prompts / Math.max(rows, 1) };
}

/** Steps of both stages count. */
export function versionOf({ step, sft }: RunState): number {
  return step + (sft?.steps ?? 0);
}

export function stepLines(
  { job, rows, epoch }: { job: Job; rows: number; epoch: number },
  before: RunState,
  { places, advantages, updates, cost }: StepOutcome,
): StepLines {
  const step = before.step + 1;
  const trained = trainedPlaces(places);
  const samples = trained.map(({ order, group }, index) =>
    sampleRecords(step, order.row, group, at(advantages, index)),
  );
  const sampled = withGroups(places).map(({ group }) => group);
  const rewards = sampled.flatMap(({ replies }) =>
    replies.map(({ grade }) => grade.reward).filter(isScored),
  );
  const replies = replyMetrics(sampled);
  const groups = groupMetrics(places, advantages.flat(), versionOf(before));
  const trends = trendsAfter(before.trends, { ...replies, ...cost }, rewards);
  const setAside = new Map(before.setAside);
  for (const { order, error } of places) {
    if (error !== null) setAside.set(order.row.place, error);
  }

  const state = {
    ...before,
    step,
    updates: before.updates + updates.length,
    position: before.position + places.length,
    seconds: before.seconds + cost.seconds,
    setAsidePrompts: before.setAsidePrompts + groups.setAside,
    setAside: [...setAside],
    filteredPrompts: before.filteredPrompts + groups.filtered,
    rewardErrors: before.rewardErrors + replies.rewardErrors,
    trends,
    lastSamples: samples.slice(0, EXAMPLES).map((list) => at(list, 0)),
  };
  const figures = groupFigures(
    trained.map(({ group }) => group),
    advantages,
    updates,
  );
  const fates = new Map(
    trained.map(({ order }, i) => [
      order,
      { setAside: whyUntrained(i, updates), ...figures[i] },
    ]),
  );
  const clock = clockOf(state, rows);
  const stepsLeft = remaining(job, rows, clock).steps;
  return {
    state,
    samples: samples.flat(),
    groups: places.map(({ order, group, issues, ...place }, offset) => ({
      step,
      epoch,
      position: before.position + offset,
      group: order.id,
      place: order.row.place,
      version: group?.policy.version ?? null,
      issues,
      setAside: place.filtered ? `Flat: ${place.flat}.` : place.error,
      filtered: place.filtered,
      ...fates.get(order),
    })),
    metrics: {
      step,
      epoch,
      updates: clock.updates,
      passes: clock.passes,
      ...replies,
      recentReward: recentReward(trends),
      rewardEma: trends.rewardEma,
      ...groups,
      ...lossMetrics(updates),
      ...cost,
      tokensPerSecond: (replies.replyTokens * replies.replies) / cost.seconds,
      repliesPerSecond: replies.replies / cost.seconds,
      secondsEma: trends.secondsEma,
      stepsLeft,
      secondsLeft: stepsLeft * trends.secondsEma,
    },
  };
}
