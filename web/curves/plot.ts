/** Draws lines with uPlot. Each is its trend, over a faint band of what was measured. */

import uPlot from "uplot";
import { count, type Format } from "../format.ts";
import type { Line } from "./lines.ts";

export interface Pointing {
  onHover(step: number | null): void;
  onZoom(from: number, to: number): void;
}

const HEIGHT = 150;
const FONT = "11px system-ui, sans-serif";
const AXIS: uPlot.Axis = {
  font: FONT,
  stroke: "#7b8491",
  grid: { stroke: "#8080802a", width: 1 },
  ticks: { show: false },
  gap: 4,
};
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6].flatMap((power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
);
const MIN_DRAG_PIXELS = 8;

/** Lines whose shapes are equal can take each other's place in a plot. */
export function shapeOf(lines: Line[]): string {
  return lines.map(({ colour, heldOut }) => colour + heldOut).join();
}

export function newPlot(
  parent: HTMLElement,
  lines: Line[],
  format: Format,
  pointing: Pointing,
): uPlot {
  const options: uPlot.Options = {
    ...sizeIn(parent),
    padding: [8, 18, 0, 0],
    legend: { show: false },
    scales: { x: { time: false }, y: { range: rangeOf } },
    axes: [
      {
        ...AXIS,
        size: 22,
        space: 64,
        incrs: WHOLE_STEPS,
        values: (_, steps) => steps.map(count),
      },
      {
        ...AXIS,
        size: 54,
        space: 28,
        values: (_, values) => values.map(format),
      },
    ],
    series: [{}, ...lines.flatMap(seriesOf)],
    bands: lines.map(({ colour }, index) => ({
      series: [3 * index + 1, 3 * index + 2],
      fill: `${colour}24`,
    })),
    cursor: {
      y: false,
      points: { show: false },
      drag: { setScale: false, dist: MIN_DRAG_PIXELS },
    },
    hooks: {
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (width < MIN_DRAG_PIXELS) return;
          const [from, to] = [
            plot.posToVal(left, "x"),
            plot.posToVal(left + width, "x"),
          ];
          pointing.onZoom(Math.max(0, Math.floor(from)), Math.ceil(to));
        },
      ],
    },
  };
  const plot = new uPlot(options, dataOf(lines), parent);
  plot.over.addEventListener("mousemove", ({ offsetX }) =>
    pointing.onHover(Math.round(plot.posToVal(offsetX, "x"))),
  );
  plot.over.addEventListener("mouseleave", () => pointing.onHover(null));
  return plot;
}

export function sizeIn(parent: HTMLElement): { width: number; height: number } {
  return { width: parent.clientWidth, height: HEIGHT };
}

export function dataOf(lines: Line[]): uPlot.AlignedData {
  return uPlot.join(
    lines.map(({ steps, max, min, trend }) => [steps, max, min, trend]),
  );
}

function seriesOf({ colour, heldOut }: Line): uPlot.Series[] {
  const edge = { stroke: `${colour}33`, width: 1, points: { show: false } };
  const trend: uPlot.Series = {
    stroke: colour,
    width: heldOut ? 1.25 : 1.75,
    dash: heldOut ? [4 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
    points: {
      show: heldOut || undefined,
      size: heldOut ? 6 : 4,
      space: 40,
      fill: colour,
    },
  };
  return [edge, { ...edge }, trend];
}

/** uPlot would show a line that stays at 0 on a scale up to 100. */
function rangeOf(_: uPlot, min: number, max: number): uPlot.Range.MinMax {
  return min === 0 && max === 0 ? [0, 1] : uPlot.rangeNum(min, max, 0.05, true);
}
