/** From the API's series to the lines of a chart. */

import type { Series } from "../../lib/api/exploring.ts";

type Values = (number | null)[];

export interface RunSeries {
  name: string;
  metrics: Series;
  evals: Series;
  sft: Series | null;
}

export interface Line {
  label: string;
  colour: string;
  heldOut: boolean;
  steps: number[];
  /** Smoothed, unless it is held out. */
  trend: Values;
  /** As measured. */
  mean: Values;
  min: Values;
  max: Values;
  last: number | null;
}

/** Each shows on a light and on a dark ground. */
export const COLOURS = [
  "#3b82f6",
  "#e8790c",
  "#17a673",
  "#d9489a",
  "#8b6cf0",
  "#12a4b8",
  "#a89000",
  "#e5484d",
];

export function colourOf(index: number): string {
  return COLOURS[index] ?? "#808080";
}

/** Colours tell runs apart. In a run by itself, they tell training from held-out. */
export function linesOf(
  runs: RunSeries[],
  path: string,
  { supervised, smoothing }: { supervised?: boolean; smoothing: number },
): Line[] {
  const alone = runs.length === 1;
  return runs.flatMap((run, index) =>
    (supervised ? [run.sft] : [run.metrics, run.evals]).flatMap((series) => {
      const curve = series?.curves[path];
      if (!series || !curve || curve.last === null) return [];
      const heldOut = series === run.evals;
      const split = heldOut ? "held out" : "training";
      return {
        ...curve,
        label: alone ? split : `${run.name}, ${split}`,
        colour: colourOf(alone ? Number(heldOut) : index),
        heldOut,
        steps: series.steps,
        trend: heldOut ? curve.mean : smoothed(curve.mean, smoothing),
      };
    }),
  );
}

/** A moving mean that keeps `weight` of the old, without a bias towards 0 at its start. */
function smoothed(values: Values, weight: number): Values {
  let [sum, mass] = [0, 0];
  return values.map((value) => {
    if (value === null) return null;
    sum = weight * sum + value;
    mass = weight * mass + 1;
    return sum / mass;
  });
}

export function nearest(steps: number[], step: number): number {
  const distances = steps.map((other) => Math.abs(other - step));
  return distances.indexOf(Math.min(...distances));
}
