/** An evaluation's scores and their intervals, as lines for a terminal. */

import type { EvalScores } from "../../lib/algorithms/evaluation.ts";
import { percent } from "../../lib/figures.ts";
import { labelled } from "./output.ts";

const LABELS: Record<string, string> = {
  accuracy: "Accuracy",
  majority: "Majority",
  overHalf: "Over half",
  allRight: "All right",
  greedy: "Greedy",
};

/** `note` follows the accuracy. Scores that only repeat it are left out. */
export function scoreLines(
  { scores = {}, repliesPerPrompt = 1 }: EvalScores,
  note = "",
): string[] {
  const distinct = (name: string): boolean =>
    repliesPerPrompt > 1
      ? name !== "pass@1"
      : name === "accuracy" || name === "greedy";
  return Object.entries(scores)
    .filter(([name]) => distinct(name))
    .map(([name, { value, low, high }]) => {
      const share = percent(value, 1) + (name === "accuracy" ? note : "");
      const interval = `${percent(low, 1)} to ${percent(high, 1)}`;
      return labelled(
        LABELS[name] ?? name,
        `${share}, 95% interval ${interval}`,
      );
    });
}
