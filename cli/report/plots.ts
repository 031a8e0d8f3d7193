/** The plots of a report. One that no run has a value for is left out. */

import type { RunData } from "./run-data.ts";

export interface Series {
  label: string;
  /** `baseline` is the evaluation before SFT, and `evals` the others. */
  log: "metrics" | "evals" | "baseline" | "sft";
  column: string;
  /** The columns of an interval's ends. */
  interval?: [low: string, high: string];
  /** It is drawn behind the others, and left out when runs are compared. */
  faint?: boolean;
}

export interface Plot {
  /** Of its files. */
  name: string;
  title: string;
  /** `wide` values may span powers of ten, and then get a logarithmic axis. */
  unit?: "share" | "bytes" | "wide";
  series: Series[] | ((runs: RunData[]) => Series[]);
}

const MOST_PARTS = 10;
/** The moving mean lags by about ten steps, which is too much of so few. */
const SHORT_RUN = 50;

function step(label: string, column: string, faint = false): Series {
  return { label, log: "metrics", column, faint };
}

function heldOut(label: string, column: string): Series {
  return { label, log: "evals", column };
}

function scored(label: string, score: string): Series {
  const [low, high] = [`scores/${score}/low`, `scores/${score}/high`];
  return { ...heldOut(label, `scores/${score}/value`), interval: [low, high] };
}

function baseline(column: string): Series {
  return { label: "before SFT", log: "baseline", column, faint: true };
}

function single(
  name: string,
  title: string,
  column: string,
  unit?: Plot["unit"],
): Plot {
  return { name, title, unit, series: [step(title, column)] };
}

/** What `pattern` captures in the names of the runs' columns. */
function named(
  runs: RunData[],
  log: "metrics" | "evals",
  pattern: RegExp,
): string[] {
  const names = runs.flatMap((run) => run[log].names);
  const found = names.flatMap((name) => pattern.exec(name)?.[1] ?? []);
  return [...new Set(found)].slice(0, MOST_PARTS);
}

export const PLOTS: Plot[] = [
  {
    name: "reward",
    title: "Training reward",
    series(runs) {
      const isShort = runs.every(({ metrics }) => metrics.rows <= SHORT_RUN);
      const each = step("each step", "reward", !isShort);
      const mean = step("moving mean", "rewardEma", isShort);
      return isShort ? [each, mean] : [mean, each];
    },
  },
  {
    name: "accuracy",
    title: "Accuracy",
    unit: "share",
    series: [
      {
        ...scored("held out, with 95% interval", "accuracy"),
        column: "accuracy",
      },
      heldOut("held out, greedy", "scores/greedy/value"),
      baseline("accuracy"),
      step("training", "accuracy", true),
    ],
  },
  {
    name: "held-out-reward",
    title: "Held-out reward",
    series: [heldOut("held out", "reward"), baseline("reward")],
  },
  {
    name: "pass-at-k",
    title: "Held-out pass@k",
    unit: "share",
    series(runs) {
      const ks = named(runs, "evals", /^scores\/(pass@\d+)\/value$/);
      return ks.length > 1
        ? ks.map((k) => heldOut(k, `scores/${k}/value`))
        : [];
    },
  },
  {
    name: "reward-parts",
    title: "Rewards and their parts, before weights",
    series(runs) {
      const parts = named(runs, "metrics", /^rewardParts\/(.*)/s);
      return parts.length > 1
        ? parts.map((part) => step(part, `rewardParts/${part}`))
        : [];
    },
  },
  single("loss", "Training loss", "loss"),
  {
    name: "sft-loss",
    title: "SFT loss",
    series: [{ label: "SFT loss", log: "sft", column: "loss" }],
  },
  single("kl", "KL from the reference", "kl", "wide"),
  single("entropy", "Entropy, in nats", "entropy"),
  single("gradient-norm", "Gradient norm, before clipping", "gradNorm", "wide"),
  single("learning-rate", "Learning rate", "learningRate"),
  single("reply-length", "Tokens in a reply", "replyTokens"),
  single("turns", "Turns in an episode", "turns"),
  single("cut-off", "Replies cut off", "cutOffShare", "share"),
  {
    name: "flat-groups",
    title: "Flat groups",
    unit: "share",
    series: [
      step("all", "flatShare"),
      step("too easy", "tooEasyShare", true),
      step("too hard", "tooHardShare", true),
    ],
  },
  single(
    "logprob-gap",
    "Gap between the sampler's and the learner's log-probs",
    "logprobGapMean",
    "wide",
  ),
  single("memory", "Peak memory", "peakMemoryBytes", "bytes"),
  single("tokens-per-second", "Sampled tokens a second", "tokensPerSecond"),
  {
    name: "step-time",
    title: "Seconds a step",
    series: [
      step("in all", "seconds"),
      step("sampling", "sampleSeconds", true),
      step("updating", "updateSeconds", true),
    ],
  },
];
