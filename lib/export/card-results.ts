/** A card's results: those of the weights that it describes, not of later ones. */

import { percent, score } from "../figures.ts";
import { LogReader } from "../runs/log-reader.ts";
import type { EvalMetrics } from "../telemetry/metrics.ts";
import type { Origin } from "./source.ts";

export function resultLines(run: Origin): string[] {
  const lines = [...evaluations(run), ...training(run)];
  return lines.length > 0 ? ["## Results", ...lines] : [];
}

function evaluations({ folder, step, sftSteps = 0 }: Origin): string[] {
  const all = new LogReader(folder, "evals").take(
    (line) => line.step <= step && (line.sftSteps ?? 0) <= sftSteps,
  );
  const [first, last] = [all[0], all.at(-1)];
  if (!first || !last) return [];
  const afterSft = all.find((line) => line.step === 0 && line.sftSteps);
  const shown = [...new Set([first, afterSft ?? first, last])];
  const table = [
    "| Weights | Accuracy (95% interval) | Reward | Cut off |",
    "|---|---|---|---|",
    ...shown.map(row),
  ];
  const own = last.step === step && (last.sftSteps ?? 0) === sftSteps;
  const decoding = last.temperature
    ? `at temperature ${last.temperature}`
    : "decoded greedily";
  return [
    `On ${last.prompts} held-out prompts, ${decoding}.${own ? "" : " These very weights were not evaluated."}`,
    table.join("\n"),
  ];
}

function row(line: EvalMetrics): string {
  const { step, sftSteps, accuracy, scores, reward, cutOffShare } = line;
  const start = sftSteps ? "After SFT" : "Before training";
  const bounds = scores?.accuracy;
  const interval = bounds
    ? ` (${percent(bounds.low, 1)} to ${percent(bounds.high, 1)})`
    : "";
  const cells = [
    step > 0 ? `Step ${step}` : start,
    percent(accuracy, 1) + interval,
    score(reward),
    percent(cutOffShare, 1),
  ];
  return `| ${cells.join(" | ")} |`;
}

function training({ folder, step }: Origin): string[] {
  const rewards = new Map<number, number | null>();
  for (const line of new LogReader(folder, "metrics")) {
    if (line.step > step) break;
    if (line.step === 1 || line.step === step)
      rewards.set(line.step, line.reward);
  }
  if (rewards.size === 0) return [];
  const parts = [...rewards].map(
    ([at, reward]) => `${score(reward)} at step ${at}`,
  );
  return [`The mean training reward was ${parts.join(" and ")}.`];
}
