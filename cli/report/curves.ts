/** A plot's lines, each thinned to as many points as a picture can show. */

import { at, sum } from "../../lib/arrays.ts";
import type { Plot, Series } from "./plots.ts";
import type { RunData } from "./run-data.ts";

/** `low` and `high` are an interval's ends, or the extremes of the steps in a point. */
export interface CurvePoint {
  x: number;
  y: number;
  low: number;
  high: number;
}

export interface Curve {
  run: string;
  series: Series;
  points: CurvePoint[];
  /** The steps that each point is the mean of. */
  stride: number;
}

const MOST_POINTS = 300;

export function curvesOf(plot: Plot, runs: RunData[]): Curve[] {
  const all = Array.isArray(plot.series) ? plot.series : plot.series(runs);
  const curves = runs.flatMap((run) => {
    const own = all
      .map((series) => curveOf(run, series))
      .filter(({ points }) => points.length > 0);
    const bold = own.filter(({ series }) => !series.faint);
    return runs.length > 1 && bold.length > 0 ? bold : own;
  });
  // As the gap is, when the learner's own engine samples.
  const isIdle =
    plot.unit === "wide" &&
    curves.every(({ points }) => points.every(({ high }) => high === 0));
  return isIdle ? [] : curves;
}

function curveOf(run: RunData, series: Series): Curve {
  const { log, column, interval = [column, column] } = series;
  const table = run[log === "baseline" ? "evals" : log];
  const baselines = Number(run.hasBaseline);
  const from = log === "evals" ? baselines : 0;
  const to = log === "baseline" ? baselines : table.rows;
  const [xs, ys] = [table.column("step"), table.column(column)];
  const [lows, highs] = [table.column(interval[0]), table.column(interval[1])];

  const rows: number[] = [];
  for (let row = from; row < to; row++) {
    if (Number.isFinite(ys[row])) rows.push(row);
  }
  const stride = Math.ceil(rows.length / MOST_POINTS);
  const points: CurvePoint[] = [];
  for (let start = 0; start < rows.length; start += stride) {
    const bucket = rows.slice(start, start + stride);
    const of = (values: readonly number[]): number[] =>
      bucket.map((row) => at(Number.isFinite(values[row]) ? values : ys, row));
    points.push({
      x: sum(of(xs)) / bucket.length,
      y: sum(of(ys)) / bucket.length,
      low: Math.min(...of(lows)),
      high: Math.max(...of(highs)),
    });
  }
  return { run: run.name, series, points, stride };
}
