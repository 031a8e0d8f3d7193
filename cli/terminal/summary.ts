/** A finished run's results, as `train` and `watch` print them. */

import type { Summary } from "../../lib/telemetry/metrics.ts";
import { exampleLines, labelled } from "./output.ts";
import { counted, duration, percent, size } from "./text.ts";

export function summaryLines(
  summary: Omit<Summary, "format" | "folder" | "adapter">,
): string[] {
  const { steps, secondsPerStep, peakMemoryBytes, evalPrompts } = summary;
  const change = (before: number | null, after: number | null): string =>
    `${percent(before ?? 0, 1)} before, ${percent(after ?? 0, 1)} after`;
  const accuracy =
    summary.accuracyAfter === null
      ? [labelled("Accuracy", "not measured: the job has no data.eval")]
      : [
          labelled(
            "Accuracy",
            `${change(summary.accuracyBefore, summary.accuracyAfter)} (${counted(evalPrompts, "held-out prompt")}, greedy)`,
          ),
          labelled(
            "Cut off",
            change(summary.cutOffShareBefore, summary.cutOffShareAfter),
          ),
        ];
  const faults = [
    counted(
      summary.skippedPrompts,
      "prompt that was too long",
      "prompts that were too long",
    ),
    counted(
      summary.setAsidePrompts,
      "prompt that failed every try",
      "prompts that failed every try",
    ),
    counted(
      summary.rewardErrors,
      "reply whose reward failed",
      "replies whose reward failed",
    ),
    counted(
      summary.nonFiniteUpdates,
      "update that was not finite",
      "updates that were not finite",
    ),
  ].filter((text) => !text.startsWith("0 "));
  return [
    ...summary.examples.flatMap(({ before, after }) => [
      "",
      ...exampleLines(after, before ? { before, after } : { reply: after }),
    ]),
    "",
    ...accuracy,
    labelled(
      "Training",
      `${counted(steps, "step")} in ${duration(steps * secondsPerStep)}, peak memory ${size(peakMemoryBytes)}`,
    ),
    ...faults.map((fault) => labelled("Left out", fault)),
  ];
}
