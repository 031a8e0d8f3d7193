/** The figures that sum a run up. They come from its logs, so it need not be over. */

import { sum } from "../../lib/arrays.ts";
import { duration, percent, score, size } from "../../lib/figures.ts";
import type { RunData } from "./run-data.ts";

export type Value = number | string | null;

interface Figure {
  /** In `runs.csv` and in JSON. */
  key: string;
  label: string;
  of(run: RunData): Value | undefined;
  show?: (value: number) => string;
}

export const share = (value: number): string => percent(value, 1);
export const whole = (value: number): string =>
  Math.round(value).toLocaleString("en");
export const precise = (value: number): string =>
  String(Number(value.toPrecision(3)));

/** The first steps compile, so the median leaves them out. */
const WARM_UP_STEPS = 3;

const highest = (values: number[]): number | null =>
  values.length > 0 ? values.reduce((a, b) => Math.max(a, b)) : null;
const mean = (values: number[]): number | null =>
  values.length > 0 ? sum(values) / values.length : null;

function figure(
  key: string,
  label: string,
  of: Figure["of"],
  show?: Figure["show"],
): Figure {
  return { key, label, of, show };
}

function heldOut(column: string, show: Figure["show"]): Figure[] {
  const label = `Held-out ${column}`;
  const all = ({ evals }: RunData): readonly number[] => evals.column(column);
  return [
    figure(`${column}Before`, `${label}, before`, (run) => all(run)[0], show),
    figure(
      `${column}AfterSft`,
      `${label}, after SFT`,
      (run) => (run.hasBaseline ? all(run)[1] : null),
      show,
    ),
    figure(
      `${column}After`,
      `${label}, last`,
      (run) => (run.evals.rows > 1 ? all(run).at(-1) : null),
      show,
    ),
    figure(
      `${column}Best`,
      `${label}, best`,
      ({ evals }) => highest(evals.values(column)),
      show,
    ),
  ];
}

function ends(
  log: "metrics" | "sft",
  column: string,
  key: string,
  label: string,
  show: Figure["show"],
): Figure[] {
  const values = (run: RunData): number[] => run[log].values(column);
  return [
    figure(`first${key}`, `${label}, first`, (run) => values(run)[0], show),
    figure(`last${key}`, `${label}, last`, (run) => values(run).at(-1), show),
  ];
}

export const FIGURES: Figure[] = [
  figure("state", "State", ({ summary }) =>
    summary ? "finished" : "unfinished",
  ),
  figure("model", "Model", ({ job }) => job.model.name),
  figure("trained", "Trained", ({ job }) =>
    job.lora ? `LoRA, rank ${job.lora.rank}` : "all weights",
  ),
  figure("backend", "Backend", backend),
  figure("sampling", "Sampling", sampling),
  figure("sftSteps", "SFT steps", ({ sft }) => sft.rows || null, whole),
  figure("steps", "Steps", ({ metrics }) => metrics.rows, whole),
  figure(
    "stoppedEarly",
    "Stopped early",
    ({ summary }) => summary?.stoppedEarly,
  ),
  figure(
    "evaluatedStep",
    "Last evaluated at step",
    ({ evals }) => evals.values("step").at(-1),
    whole,
  ),
  ...heldOut("accuracy", share),
  figure(
    "greedyBest",
    "Greedy accuracy, best",
    ({ evals }) => highest(evals.values("scores/greedy/value")),
    share,
  ),
  ...heldOut("reward", score),
  ...ends("metrics", "reward", "Reward", "Training reward", score),
  figure(
    "rewardEma",
    "Training reward, last moving mean",
    ({ metrics }) => metrics.values("rewardEma").at(-1),
    score,
  ),
  ...ends("metrics", "loss", "Loss", "Loss", precise),
  ...ends("sft", "loss", "SftLoss", "SFT loss", precise),
  figure(
    "flatShare",
    "Flat groups, mean share",
    ({ metrics }) => mean(metrics.values("flatShare")),
    share,
  ),
  figure("seconds", "Time, without set-up", seconds, duration),
  figure(
    "medianSeconds",
    "Median step time",
    medianSeconds,
    (value) => `${precise(value)}s`,
  ),
  figure(
    "tokensPerSecond",
    "Tokens a second, mean",
    ({ metrics }) => mean(metrics.values("tokensPerSecond")),
    whole,
  ),
  figure(
    "peakMemoryBytes",
    "Peak memory",
    ({ summary, metrics }) =>
      summary?.peakMemoryBytes ?? highest(metrics.values("peakMemoryBytes")),
    size,
  ),
];

export function figureOf(run: RunData, { of }: Figure): Value {
  const value = of(run) ?? null;
  return Number.isNaN(value) ? null : value;
}

function backend({ job, pinned: { plan } }: RunData): string {
  const weights = job.model.quantize ?? job.precision;
  const { pool } = job.rollouts;
  const engine =
    plan.device === "gpu"
      ? `GPU, ${weights}`
      : `CPU, ${weights}, kernels ${plan.kernels}, threads ${plan.threads}`;
  return pool ? `${engine}, sampled by the pool ${pool}` : engine;
}

function sampling({ job }: RunData): string {
  const { temperature, topP, topK, minP, repetitionPenalty, maxTokens } =
    job.sampling;
  return [
    `${job.batch.prompts} x ${job.batch.replies} replies`,
    `temperature ${temperature}`,
    topP < 1 && `top-p ${topP}`,
    topK && `top-k ${topK}`,
    minP && `min-p ${minP}`,
    repetitionPenalty !== 1 && `repetition penalty ${repetitionPenalty}`,
    `up to ${maxTokens} tokens`,
  ]
    .filter(Boolean)
    .join(", ");
}

function seconds({ metrics, evals, sft }: RunData): number {
  return sum([metrics, evals, sft].map((log) => sum(log.values("seconds"))));
}

function medianSeconds({ metrics }: RunData): number | undefined {
  const all = metrics.values("seconds");
  const warm = all.length > WARM_UP_STEPS ? all.slice(WARM_UP_STEPS) : all;
  return Float64Array.from(warm).sort()[Math.floor(warm.length / 2)];
}
