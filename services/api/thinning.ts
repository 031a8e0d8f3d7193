/**
 * Thins columns to a few hundred points. A point has the mean, the least and the
 * greatest of the lines that it stands for, so the trend shows and no spike is lost.
 */

import type { Series, SeriesQuery } from "../../lib/api/exploring.ts";
import type { Columns } from "./columns.ts";

/** Rows, of which `end` is one past the last. */
interface Span {
  start: number;
  end: number;
}

export function thinned(columns: Columns, query: SeriesQuery): Series {
  const { from = 0, to = Infinity, points } = query;
  const steps = columns.byPath.get("step")?.subarray(0, columns.rows) ?? [];
  const start = steps.findIndex((step) => step >= from);
  const end = start < 0 ? 0 : steps.findLastIndex((step) => step <= to) + 1;

  // A power of two, so that a growing run's points stay where they are.
  let stride = 1;
  while (end - start > stride * points) stride *= 2;
  const spans: Span[] = [];
  for (let row = Math.max(0, start); row < end; row += stride) {
    spans.push({ start: row, end: Math.min(end, row + stride) });
  }

  const fields = query.fields?.split(",");
  const wanted = (path: string): boolean =>
    path !== "step" && (fields?.includes(path.split(".")[0] ?? "") ?? true);
  return {
    stride,
    steps: spans.map((span) => steps[span.end - 1] ?? 0),
    curves: Object.fromEntries(
      [...columns.byPath]
        .filter(([path]) => wanted(path))
        .map(([path, column]) => [path, curveOf(column, spans)]),
    ),
  };
}

function curveOf(
  column: Float32Array,
  spans: Span[],
): Series["curves"][string] {
  const curve: Series["curves"][string] = {
    mean: [],
    min: [],
    max: [],
    last: null,
  };
  let last = Number.NaN;
  for (const { start, end } of spans) {
    let [sum, count, min, max] = [0, 0, Infinity, -Infinity];
    for (let row = start; row < end; row++) {
      const value = column[row] as number;
      if (Number.isNaN(value)) continue;
      sum += value;
      count++;
      if (value < min) min = value;
      if (value > max) max = value;
      last = value;
    }
    curve.mean.push(rounded(sum / count));
    curve.min.push(rounded(min));
    curve.max.push(rounded(max));
  }
  return { ...curve, last: rounded(last) };
}

/** To the digits that a float32 holds. */
function rounded(value: number): number | null {
  return Number.isFinite(value) ? Number(value.toPrecision(6)) : null;
}
