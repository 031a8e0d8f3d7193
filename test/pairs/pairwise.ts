/** Picks a few rows, each with one value of every axis, that hold all wanted pairs. */

import { range } from "../../lib/arrays.ts";
import { randomStream } from "../../lib/random.ts";

export type Axes = Record<string, string[]>;
export type Row = Record<string, string>;

const CANDIDATES = 400;

export function allPairs(axes: Axes): Row[] {
  const settings = Object.entries(axes).map(([axis, values]) =>
    values.map((value) => ({ [axis]: value })),
  );
  return settings.flatMap((these, index) =>
    these.flatMap((one) =>
      settings
        .slice(index + 1)
        .flat()
        .map((other) => ({ ...one, ...other })),
    ),
  );
}

export function holds(row: Row, part: Row): boolean {
  return Object.keys(part).every((axis) => row[axis] === part[axis]);
}

/**
 * Each row is the best of some random ones around a pair that is still wanted.
 * `tested` gives the part of a row that running it would put to the test.
 */
export function coveringRows(
  axes: Axes,
  pairs: Row[],
  tested: (row: Row) => Row,
  seed: number,
): Row[] {
  const random = randomStream(seed);
  const pick = (values) => values[Math.floor(random() * values.length)];
  const rows: Row[] = [];
  for (let wanted = pairs; wanted.length > 0; ) {
    const candidates = range(CANDIDATES).map(() => {
      const drawn = Object.keys(axes).map((axis) => [axis, pick(axes[axis])]);
      const row = { ...Object.fromEntries(drawn), ...pick(wanted) };
      const part = tested(row);
      return { row, left: wanted.filter((pair) => !holds(part, pair)) };
    });
    const [best] = candidates.sort((a, b) => a.left.length - b.left.length);
    if (best.left.length === wanted.length) {
      throw new Error(`No row tests ${JSON.stringify(wanted)}.`);
    }
    rows.push(best.row);
    wanted = best.left;
  }
  return rows;
}
