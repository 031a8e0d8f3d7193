/** Decides whether memory that was read at even intervals stayed flat. */

import type { Memory } from "./service.ts";

export interface Trend {
  early: Memory;
  late: Memory;
  flat: boolean;
}

/** Of the readings, which fill caches and compile code. */
const WARM_SHARE = 0.2;
const WINDOW_SHARE = 0.2;
/** Over the 30,000 groups between the windows, this is 35 bytes a group. */
export const LIVE_ALLOWANCE = 2 ** 20;
/** Allocators keep and return freed pages at their own pace. */
export const RESIDENT_ALLOWANCE = 0.15;

/** Compares each window's least reading, which has the least work in flight. */
export function trendOf(readings: Memory[]): Trend {
  const width = Math.ceil(WINDOW_SHARE * readings.length);
  const start = Math.floor(WARM_SHARE * readings.length);
  const early = least(readings.slice(start, start + width));
  const late = least(readings.slice(-width));
  const flat =
    readings.length >= 10 &&
    late.live - early.live <= LIVE_ALLOWANCE &&
    late.resident <= (1 + RESIDENT_ALLOWANCE) * early.resident;
  return { early, late, flat };
}

function least(readings: Memory[]): Memory {
  return {
    resident: Math.min(...readings.map(({ resident }) => resident)),
    live: Math.min(...readings.map(({ live }) => live)),
  };
}
