/**
 * How much better than its group each reply was. A reply without a reward is left
 * out of every statistic, and its advantage is 0.
 */

import { at, sum } from "../arrays.ts";
import type { Job } from "../job/schema.ts";
import type { Grade } from "../rewards/grading.ts";
import { clamp } from "./ratios.ts";

type AdvantageSettings = Job["advantages"];

/** One group's. */
type Grades = Pick<Grade, "reward" | "parts">[];

/** The rewards that GDPO normalises one by one. */
export type Parts = { name: string; weight: number }[];

type Values = (number | null)[];

export function isScored(reward: number | null): reward is number {
  return Number.isFinite(reward);
}

/** One list for each group. A flat group's are exactly 0. */
export function batchAdvantages(
  settings: AdvantageSettings,
  parts: Parts,
  groups: Grades[],
): number[][] {
  const limit = settings.clamp ?? Infinity;
  return estimate(settings, parts, groups).map((group) =>
    group.map((value) => clamp(value ?? 0, -limit, limit)),
  );
}

/** No two scored replies differ, so the group teaches nothing. */
export function isFlat(
  settings: AdvantageSettings,
  parts: Parts,
  group: Grades,
): boolean {
  const columns =
    settings.type === "gdpo"
      ? parts.flatMap(({ name, weight }) => (weight ? [part(group, name)] : []))
      : [rewardsOf(group)];
  return columns.every((values) => isLevel(settings, values));
}

function estimate(
  settings: AdvantageSettings,
  parts: Parts,
  groups: Grades[],
): Values[] {
  if (settings.type === "gdpo") {
    // These sum to 0 in each group, so there is no batch mean to take off.
    const sums = groups.map((group) => normalisedSum(settings, parts, group));
    return settings.batchStage ? overBatch(settings, sums, sums) : sums;
  }
  const rewards = groups.map(rewardsOf);
  const raw = rewards.map((values) => {
    if (settings.type === "grpo") return centred(settings, values);
    const { length } = values.filter(isScored);
    if (length < 2) return values.map(() => null);
    // r − the others' mean = (r − the mean) n / (n − 1).
    return divided(centred(settings, values), (length - 1) / length);
  });
  // TRL scales GRPO by the deviation of rewards, and RLOO by that of advantages.
  const spread = settings.type === "rloo" ? raw : rewards;
  if (settings.scale === "none") return raw;
  if (settings.scale === "batch") return overBatch(settings, raw, spread);
  return raw.map((values, group) =>
    divided(values, scaleOf(settings, at(spread, group))),
  );
}

function normalisedSum(
  settings: AdvantageSettings,
  parts: Parts,
  group: Grades,
): Values {
  const columns = parts.map(({ name, weight }) => {
    const values = part(group, name);
    const z = divided(centred(settings, values), scaleOf(settings, values));
    return z.map((value) => weight * (value ?? 0));
  });
  return group.map(({ reward }, reply) =>
    isScored(reward) ? sum(columns.map((column) => at(column, reply))) : null,
  );
}

function rewardsOf(group: Grades): Values {
  return group.map(({ reward }) => reward);
}

/** When one reward has failed, the reply's others do not count either. */
function part(group: Grades, name: string): Values {
  return group.map(({ reward, parts }) =>
    isScored(reward) ? (parts[name] ?? null) : null,
  );
}

function isLevel(settings: AdvantageSettings, values: Values): boolean {
  const scored = values.filter(isScored);
  // Compared, not computed: the mean of 0.1, 0.1 and 0.1 is not quite 0.1.
  if (scored.every((value) => value === scored[0])) return true;
  return deviationOf(settings, scored) < settings.minDeviation;
}

function centred(settings: AdvantageSettings, values: Values): Values {
  const level = isLevel(settings, values);
  const scored = values.filter(isScored);
  const mean = sum(scored) / scored.length;
  return values.map((value) => {
    if (!isScored(value)) return null;
    return level ? 0 : value - mean;
  });
}

function overBatch(
  settings: AdvantageSettings,
  groups: Values[],
  spread: Values[],
): Values[] {
  const scale = scaleOf(settings, spread.flat());
  return groups.map((values) => divided(values, scale));
}

function scaleOf(settings: AdvantageSettings, values: Values): number {
  return deviationOf(settings, values.filter(isScored)) + settings.epsilon;
}

/** 0 stays 0, even where the divisor is 0 or undefined. */
function divided(values: Values, divisor: number): Values {
  return values.map((value) => value && value / divisor);
}

function deviationOf(settings: AdvantageSettings, values: number[]): number {
  const mean = sum(values) / values.length;
  const norm = values.reduce((all, value) => Math.hypot(all, value - mean), 0);
  const lost = settings.deviation === "sample" ? 1 : 0;
  return norm / Math.sqrt(values.length - lost);
}
