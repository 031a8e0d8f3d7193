/** Draws a plot with Vega. Names go in as data, so none is ever an expression. */

import { type Legend, parse, type Spec, View } from "vega";
import { excerpt } from "../terminal/text.ts";
import { CONFIG, CURVES, DASHES } from "./chart-style.ts";
import type { Curve } from "./curves.ts";
import type { Plot } from "./plots.ts";

const FORMATS = { share: "~%", bytes: "~s", wide: "~g", plain: "~g" };
/** A curve of no more points than this has a dot on each. */
const DOTTED = 30;
const Y_TICKS = 5;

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
  const isLog = plot.unit === "wide" && spansPowers(curves);
  const values = curves.toReversed().flatMap(({ run, series, points }, curve) =>
    points
      .filter(({ y }) => !isLog || y > 0)
      .map((point) => ({
        ...point,
        low: isLog && point.low <= 0 ? point.y : point.low,
        curve,
        colour: colours.indexOf(isComparison ? run : series.label),
        dash: isComparison ? labels.indexOf(series.label) : 0,
        weight: series.faint && !isComparison ? 1 : 2,
        dot: (points.length <= DOTTED && !series.faint) || points.length === 1,
      })),
  );
  const stride = Math.max(...curves.map((curve) => curve.stride));
  const isFlat = values.every(({ low, high }) => low === 0 && high === 0);
  const indexed = (names: string[]): object[] =>
    names.map((name, index) => ({ index, name: legible(name) }));
  const legends: Legend[] = [];
  if (isComparison || labels.length > 1)
    legends.push(legend("colour", "stroke"));
  if (isComparison && labels.length > 1)
    legends.push(legend("dash", "strokeDash"));

  return {
    width: 520,
    height: 240,
    padding: 12,
    background: "white",
    description: plot.title,
    title: {
      text: plot.title,
      subtitle:
        stride > 1
          ? `Each point is the mean of up to ${stride} steps, and the band is their range`
          : undefined,
    },
    config: CONFIG,
    data: [
      { name: "points", values },
      { name: "colour", values: indexed(colours) },
      { name: "dash", values: indexed(labels) },
    ],
    scales: [
      {
        name: "x",
        range: "width",
        domain: { data: "points", field: "x" },
        domainMax: Math.max(1, ...values.map(({ x }) => x)),
        zero: true,
      },
      {
        name: "y",
        ...(isLog ? { type: "log" } : { type: "linear", zero: true }),
        range: "height",
        domain: isFlat ? [0, 1] : { data: "points", fields: ["low", "high"] },
        nice: Y_TICKS,
      },
      {
        name: "colour",
        type: "ordinal",
        domain: { data: "colour", field: "index" },
        range: { scheme: colours.length > 10 ? "tableau20" : "tableau10" },
      },
      {
        name: "dash",
        type: "ordinal",
        domain: { data: "dash", field: "index" },
        range: DASHES,
      },
    ],
    axes: [
      {
        scale: "x",
        orient: "bottom",
        title: plot.name === "sft-loss" ? "SFT step" : "Step",
        format: ",d",
        tickMinStep: 1,
        tickCount: 8,
      },
      {
        scale: "y",
        orient: "left",
        grid: true,
        tickCount: Y_TICKS,
        minExtent: 44,
        ...yLabels(plot),
      },
    ],
    legends,
    marks: [CURVES],
  };
}

function yLabels({ unit }: Plot): object {
  const text = `format(datum.value, '${FORMATS[unit ?? "plain"]}')`;
  const signal = unit === "bytes" ? `${text} + 'B'` : text;
  return {
    encode: {
      labels: {
        update: { text: { signal: `datum.label === '' ? '' : ${signal}` } },
      },
    },
  };
}

function legend(name: "colour" | "dash", channel: string): Legend {
  const text = { signal: `data('${name}')[datum.value].name` };
  return { [channel]: name, encode: { labels: { update: { text } } } };
}

/** XML has no way to write some characters. */
function legible(name: string): string {
  return excerpt(name, 40).replace(/[\uFFFE\uFFFF]/g, "\uFFFD");
}

/** A spike would flatten the rest. */
function spansPowers(curves: Curve[]): boolean {
  const highs = curves.flatMap(({ points }) => points.map(({ high }) => high));
  const sorted = highs.filter((high) => high > 0).sort((a, b) => a - b);
  return Number(sorted.at(-1)) > 100 * Number(sorted[sorted.length >> 1]);
}
