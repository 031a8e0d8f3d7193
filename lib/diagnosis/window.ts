/** Some steps in a row, and their statistics. Each is NaN if no step has a value. */

import { sum } from "../arrays.ts";
import type { Point, Series } from "./point.ts";
import type { Mean, Moments } from "./statistics.ts";

export class Window {
  readonly #points: Point[];
  readonly #moments = new Map<Series, Moments>();

  constructor(points: Point[]) {
    this.#points = points;
  }

  get from(): number {
    return this.#points[0]?.step ?? 0;
  }

  get to(): number {
    return this.#points.at(-1)?.step ?? 0;
  }

  /** Such as "steps 3 to 6". */
  get name(): string {
    const { from, to } = this;
    return from === to ? `step ${to}` : `steps ${from} to ${to}`;
  }

  last(steps: number): Window {
    return new Window(this.#points.slice(-steps));
  }

  values(series: Series): number[] {
    return this.#points.map((point) => point[series]).filter(Number.isFinite);
  }

  /** It counts groups, since the replies to one prompt are not independent. */
  share(series: Series): Mean {
    let [total, count] = [0, 0];
    for (const point of this.#points) {
      if (!Number.isFinite(point[series])) continue;
      total += point[series] * point.groups;
      count += point.groups;
    }
    return { value: total / count, count };
  }

  /** It counts steps. */
  mean(series: Series): Moments {
    const known = this.#moments.get(series);
    if (known) return known;
    const values = this.values(series);
    const count = values.length;
    const value = sum(values) / count;
    const variance = sum(values.map((x) => (x - value) ** 2)) / (count - 1);
    const moments = { value, count, variance };
    this.#moments.set(series, moments);
    return moments;
  }

  /** The lower median, so that more than half the steps are at least this. */
  median(series: Series, fewest = 1): number {
    const values = Float64Array.from(this.values(series)).sort();
    if (values.length < fewest) return NaN;
    return values[(values.length - 1) >> 1] ?? NaN;
  }
}
