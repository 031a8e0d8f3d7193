/** How every plot looks. */

import type { Config, Data, Mark } from "vega";

/** The three have the same widths, and the first is what a PNG is drawn with. */
const FONT = "Arimo, Arial, Liberation Sans, sans-serif";
const [INK, GREY, RULE] = ["#1f2328", "#59636e", "#e4e7eb"];

export const DASHES = [
  [1, 0],
  [6, 3],
  [2, 2],
  [8, 3, 2, 3],
  [12, 4],
  [1, 5],
];

const labels = { labelFont: FONT, labelFontSize: 12, labelColor: GREY };

export const CONFIG: Config = {
  title: {
    anchor: "start",
    offset: 10,
    font: FONT,
    fontSize: 15,
    color: INK,
    subtitleFont: FONT,
    subtitleFontSize: 12,
    subtitleColor: GREY,
  },
  axis: {
    ...labels,
    titleFont: FONT,
    titleFontSize: 12,
    titleFontWeight: "normal",
    titleColor: GREY,
    gridColor: RULE,
  },
  axisY: { domain: false, ticks: false, labelPadding: 6 },
  legend: {
    ...labels,
    orient: "bottom",
    offset: 6,
    columns: 2,
    labelLimit: 0,
    symbolType: "stroke",
    symbolSize: 400,
    symbolStrokeWidth: 2,
    clipHeight: 14,
    layout: { bottom: { direction: "vertical" } },
  },
};

const x = { scale: "x", field: "x" };
const y = { scale: "y", field: "y" };
const colour = { scale: "colour", field: "colour" };
const range = {
  x,
  y: { scale: "y", field: "low" },
  y2: { scale: "y", field: "high" },
};
const from = { data: "curve" };

/** For each curve: its band or its bars, its line, and its dots. */
export const CURVES: Mark = {
  type: "group",
  from: { facet: { name: "curve", data: "points", groupby: "curve" } },
  marks: [
    {
      type: "area",
      from: { data: "band" },
      encode: {
        enter: { ...range, fill: colour, fillOpacity: { value: 0.15 } },
      },
    },
    {
      type: "rule",
      from: { data: "bars" },
      encode: {
        enter: {
          ...range,
          stroke: colour,
          strokeWidth: { value: 5 },
          strokeOpacity: { value: 0.35 },
        },
      },
    },
    {
      type: "line",
      from,
      encode: {
        enter: {
          x,
          y,
          stroke: colour,
          strokeWidth: { field: "weight" },
          strokeDash: { scale: "dash", field: "dash" },
          strokeJoin: { value: "round" },
        },
      },
    },
    {
      type: "symbol",
      from: { data: "dots" },
      encode: { enter: { x, y, fill: colour, size: { value: 30 } } },
    },
  ],
  data: [
    pointsWhere("band", "!datum.bar"),
    pointsWhere("bars", "datum.bar"),
    pointsWhere("dots", "datum.dot"),
  ],
};

function pointsWhere(name: string, expr: string): Data {
  return { name, source: "curve", transform: [{ type: "filter", expr }] };
}
