/** Which of a run's numbers are charted, in what order, and in which units. */

import { bytes, duration, type Format, number, percent } from "../format.ts";

export interface ChartKind {
  /** The path of a number in a log's line. */
  path: string;
  title: string;
  format: Format;
  /** It has no noise, so smoothing would only make it late. */
  steady?: boolean;
}

export interface Section {
  title: string;
  /** Whether its steps are those of SFT, and not of GRPO. */
  supervised?: boolean;
  charts: ChartKind[];
}

const chart = (
  path: string,
  title: string,
  format: Format = number,
): ChartKind => ({ path, title, format });

/** A path that ends in a dot stands for every number under it. */
const SECTIONS: Section[] = [
  {
    title: "Learning",
    charts: [
      chart("reward", "Reward"),
      chart("accuracy", "Accuracy", percent),
      chart("replyTokens", "Tokens in a reply"),
      chart("flatShare", "Flat groups", percent),
      chart("rewardParts.", "Reward: "),
      chart("turns", "Turns in an episode"),
    ],
  },
  {
    title: "Policy",
    charts: [
      chart("entropy", "Entropy"),
      chart("kl", "KL from the reference"),
      chart("gradNorm", "Gradient norm"),
      chart("loss", "Loss"),
      chart("clippedShare", "Clipped tokens", percent),
      chart("logprobGapMean", "Sampler's log-prob gap"),
      { ...chart("learningRate", "Learning rate"), steady: true },
      chart("stalenessMean", "Staleness"),
    ],
  },
  {
    title: "Groups",
    charts: [
      chart("tooEasyShare", "Always right", percent),
      chart("tooHardShare", "Never right", percent),
      chart("cutOffShare", "Replies cut off", percent),
      chart("rewardErrors", "Rewards that failed"),
    ],
  },
  {
    title: "Cost",
    charts: [
      chart("sampleSeconds", "Sampling time", duration),
      chart("updateSeconds", "Update time", duration),
      chart("tokensPerSecond", "Tokens a second"),
      { ...chart("peakMemoryBytes", "Peak memory", bytes), steady: true },
    ],
  },
  {
    title: "SFT",
    supervised: true,
    charts: [
      chart("loss", "SFT loss"),
      chart("entropy", "SFT entropy"),
      chart("gradNorm", "SFT gradient norm"),
    ],
  },
];

export const USUAL_FIELDS: string[] = SECTIONS.flatMap(({ charts }) =>
  charts.map(({ path }) => path.replace(/\.$/, "")),
);

/** The usual charts, and one for each other number among `paths`. */
export function sectionsFor(paths: string[]): Section[] {
  const expanded = (kind: ChartKind): ChartKind[] => {
    if (!kind.path.endsWith(".")) return [kind];
    const parts = paths.filter((path) => path.startsWith(kind.path));
    // The only part of a reward would repeat the reward's own chart.
    return parts.length === 1
      ? []
      : parts.map((path) =>
          chart(path, kind.title + path.slice(kind.path.length)),
        );
  };
  const others = paths
    .filter((path) => !USUAL_FIELDS.includes(path.split(".")[0] ?? ""))
    .sort()
    .map((path) => chart(path, path, /Share/.test(path) ? percent : number));
  return [
    ...SECTIONS.map((section) => ({
      ...section,
      charts: section.charts.flatMap(expanded),
    })),
    { title: "Other metrics", charts: others },
  ];
}
