/** How far a run has come, and whether that has made something due. */

import type { Interval } from "../job/sections/interval.ts";

/** `prompts` counts places in the data order, and `passes` may be a fraction. */
export type Clock = Required<Interval>;

/** True if a multiple of `every` lies after `before`, and not after `now`. */
export function crossed(
  every: Interval | null,
  before: Clock,
  now: Clock,
): boolean {
  return Object.entries(every ?? {}).some(([unit, length]) => {
    // 0.3 / 0.1 is just under 3.
    const laps = (clock: Clock): number =>
      Math.floor(clock[unit as keyof Clock] / length + 1e-9);
    return laps(now) > laps(before);
  });
}
