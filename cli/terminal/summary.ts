/** A finished run's results, as `train` and `watch` print them. */

import { counted, duration, percent, score, size } from "../../lib/figures.ts";
import type { Results } from "../../lib/telemetry/metrics.ts";
import { diagnosisLines } from "./findings.ts";
import { exampleLines, labelled, showcaseLines } from "./output.ts";

export function summaryLines(summary: Results): string[] {
  return [
    ...summary.examples.flatMap(({ before, after }) => [
      "",
      ...exampleLines(after, before ? { before, after } : { reply: after }),
    ]),
    ...(summary.showcase ?? []).flatMap((answer) => [
      "",
      ...showcaseLines(answer),
    ]),
    "",
    ...heldOutLines(summary),
    ...trainingLines(summary),
    ...faultsOf(summary).map((fault) => labelled("Left out", fault)),
    ...diagnosisLines(summary.diagnosis),
  ];
}

function heldOutLines(summary: Results): string[] {
  const { steps, sft, evalPrompts, evalTemperature, bestEvaluation } = summary;
  if (summary.accuracyAfter === null) {
    return [labelled("Accuracy", "not measured: the job has no data.eval")];
  }
  function change(
    name: "accuracy" | "cutOffShare" | "reward",
    show: (value: number | null) => string,
  ): string {
    const stages = [`${show(summary[`${name}Before`])} before`];
    if (sft)
      stages.push(`${show(summary[`${name}AfterSft`] ?? null)} after SFT`);
    if (steps > 0 || !sft) {
      stages.push(
        `${show(summary[`${name}After`])} after${sft ? " GRPO" : ""}`,
      );
    }
    return stages.join(", ");
  }
  const share = (value: number | null): string => percent(value ?? 0, 1);
  const drawn = evalTemperature ? `temperature ${evalTemperature}` : "greedy";
  const lines = [
    labelled(
      "Accuracy",
      `${change("accuracy", share)} (${counted(evalPrompts, "held-out prompt")}, ${drawn})`,
    ),
    labelled("Reward", change("reward", score)),
    labelled("Cut off", change("cutOffShare", share)),
  ];
  if (!bestEvaluation || [0, steps].includes(bestEvaluation.step)) return lines;
  const { metric, value, step } = bestEvaluation;
  return [
    ...lines,
    labelled("Highest", `${metric} ${score(value)}, at step ${step}`),
  ];
}

function trainingLines(summary: Results): string[] {
  const { steps, secondsPerStep, sft, training, stoppedEarly } = summary;
  const memory = `peak memory ${size(summary.peakMemoryBytes)}`;
  const lines: string[] = [];
  if (sft) {
    const taken = `${counted(sft.steps, "step")} in ${duration(sft.seconds)}`;
    const loss = `loss ${score(sft.firstLoss)} first, ${score(sft.lastLoss)} last`;
    const end = steps > 0 ? [] : [memory];
    lines.push(labelled("SFT", [taken, loss, ...end].join(", ")));
  }
  if (steps > 0 || !sft) {
    const { updates = steps } = training ?? {};
    const also = updates === steps ? "" : ` (${counted(updates, "update")})`;
    const taken = `${counted(steps, "step")}${also} in ${duration(steps * secondsPerStep)}`;
    lines.push(labelled("Training", `${taken}, ${memory}`));
  }
  if (training) {
    const { firstReward, lastReward, firstLoss, lastLoss } = training;
    const ends = `reward ${score(firstReward)} first, ${score(lastReward)} last; loss ${score(firstLoss)} first, ${score(lastLoss)} last`;
    lines.push(labelled("Steps", ends));
  }
  if (stoppedEarly) lines.push(labelled("Stopped", stoppedEarly));
  return lines;
}

function faultsOf(summary: Results): string[] {
  const faults: [count: number | undefined, one: string, many: string][] = [
    [
      summary.skippedPrompts,
      "prompt that was too long",
      "prompts that were too long",
    ],
    [
      summary.sft?.skippedRows,
      "SFT row that was too long",
      "SFT rows that were too long",
    ],
    [summary.training?.filteredPrompts, "flat group", "flat groups"],
    [
      summary.setAsidePrompts,
      "prompt that failed every try",
      "prompts that failed every try",
    ],
    [
      summary.rewardErrors,
      "reply whose reward failed",
      "replies whose reward failed",
    ],
    [
      summary.nonFiniteUpdates,
      "update that was not finite",
      "updates that were not finite",
    ],
  ];
  return faults.flatMap(([count, ...names]) =>
    count ? counted(count, ...names) : [],
  );
}
