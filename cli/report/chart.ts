/** Draws a plot with Vega. Names go in as data, so none is ever an expression. */

import {
  type Axis,
  type Legend,
  parse,
  type Scale,
  type Spec,
  View,
} from "vega";
import { excerpt } from "../terminal/text.ts";
import { CONFIG, CURVES, DASHES } from "./chart-style.ts";
import type { Curve, CurvePoint } from "./curves.ts";
import type { Plot } from "./plots.ts";

const Y_LABELS = {
  share: "format(datum.value, '~%')",
  bytes: "format(datum.value, '~s') + 'B'",
  wide: "format(datum.value, '~g')",
};
const Y_TICKS = 5;
/** A curve of no more points than this has a dot on each. */
const DOTTED = 30;

/** With one run, each series has a colour. With several, each run has. */
export async function chartSvg(
  plot: Plot,
  curves: Curve[],
  runs: string[],
): Promise<string> {
  const view = new View(parse(specOf(plot, curves, runs)), {
    renderer: "none",
  });
  try {
    return await view.toSVG();
  } finally {
    view.finalize();
  }
}

function specOf(plot: Plot, curves: Curve[], runs: string[]): Spec {
  const labels = [...new Set(curves.map(({ series }) => series.label))];
  const isComparison = runs.length > 1;
  const colours = isComparison ? runs : labels;
  const floor = plot.unit === "wide" ? logFloor(curves) : null;
  // The first curve is drawn last, and so on top.
  const values = curves.toReversed().flatMap(({ run, series, points }, curve) =>
    points.map((point) => ({
      ...raised(point, floor ?? -Infinity),
      curve,
      colour: colours.indexOf(isComparison ? run : series.label),
      dash: isComparison ? labels.indexOf(series.label) : 0,
      weight: series.faint && !isComparison ? 1 : 2,
      // A band would show an interval at steps where nothing was measured.
      bar: series.interval !== undefined && points.length <= DOTTED,
      dot: points.length <= (series.faint ? 1 : DOTTED),
    })),
  );
  const legend = (name: "colour" | "dash", channel: string): Legend => ({
    [channel]: name,
    values: [...new Set(values.map((value) => value[name]))].sort(
      (a, b) => a - b,
    ),
    encode: {
      labels: {
        update: { text: { signal: `data('${name}')[datum.value].name` } },
      },
    },
  });
  const isLabelled = labels.some((label) => label !== plot.title);
  const stride = Math.max(...curves.map((curve) => curve.stride));

  return {
    width: 520,
    height: 240,
    padding: 12,
    background: "white",
    description: plot.title,
    title: {
      text: plot.title,
      ...(stride > 1 && {
        subtitle: `Mean and range of every ${stride} steps`,
      }),
    },
    config: CONFIG,
    data: [
      { name: "points", values },
      { name: "colour", values: indexed(colours) },
      { name: "dash", values: indexed(labels) },
    ],
    scales: scalesOf(values, colours.length, floor !== null),
    axes: axesOf(plot),
    legends: [
      ...(isComparison || isLabelled ? [legend("colour", "stroke")] : []),
      ...(isComparison && isLabelled ? [legend("dash", "strokeDash")] : []),
    ],
    marks: [CURVES],
  };
}

function scalesOf(
  points: CurvePoint[],
  colours: number,
  isLog: boolean,
): Scale[] {
  const last = points.reduce((most, { x }) => Math.max(most, x), 1);
  const isZero = points.every(({ low, high }) => low === 0 && high === 0);
  const ordinal = (name: string) =>
    ({
      name,
      type: "ordinal",
      domain: { data: name, field: "index" },
    }) as const;
  return [
    { name: "x", range: "width", domain: [0, last] },
    {
      name: "y",
      ...(isLog ? { type: "log" } : { type: "linear", zero: true }),
      range: "height",
      domain: isZero ? [0, 1] : { data: "points", fields: ["low", "high"] },
      nice: Y_TICKS,
    },
    {
      ...ordinal("colour"),
      range: { scheme: colours > 10 ? "tableau20" : "tableau10" },
    },
    { ...ordinal("dash"), range: DASHES },
  ];
}

function axesOf({ name, unit = "wide" }: Plot): Axis[] {
  // A logarithmic axis leaves most of its ticks without a label.
  const text = { signal: `datum.label === '' ? '' : ${Y_LABELS[unit]}` };
  return [
    {
      scale: "y",
      orient: "left",
      grid: true,
      tickCount: Y_TICKS,
      minExtent: 44,
      encode: { labels: { update: { text } } },
    },
    {
      scale: "x",
      orient: "bottom",
      title: name === "sft-loss" ? "SFT step" : "Step",
      format: ",d",
      tickMinStep: 1,
      tickCount: 8,
    },
  ];
}

/** XML has no way to write some characters. */
function indexed(names: string[]): object[] {
  return names.map((name, index) => ({
    index,
    name: excerpt(name, 40).replace(/[\uFFFE\uFFFF]/g, "\uFFFD"),
  }));
}

/** The foot of a logarithmic axis, or null unless a spike would flatten the rest. */
function logFloor(curves: Curve[]): number | null {
  const points = curves
    .flatMap(({ points }) => points)
    .filter(({ y }) => y > 0);
  const highs = points.map(({ high }) => high).sort((a, b) => a - b);
  const median = highs[highs.length >> 1] ?? Infinity;
  if (Number(highs.at(-1) ?? 0) <= 100 * median) return null;
  const least = points.reduce((low, { y }) => Math.min(low, y), median);
  return 10 ** Math.floor(Math.log10(Math.max(least, median / 1000)));
}

function raised({ x, y, low, high }: CurvePoint, floor: number): CurvePoint {
  const up = (value: number): number => Math.max(value, floor);
  return { x, y: up(y), low: up(low), high: up(high) };
}
