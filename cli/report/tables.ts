/** One run's steps, evaluations and passes, as tables short enough to read. */

import { at, range } from "../../lib/arrays.ts";
import { score, size } from "../../lib/figures.ts";
import type { Block } from "./blocks.ts";
import { precise, share, whole } from "./figures.ts";
import { LogTable } from "./log-table.ts";
import type { RunData } from "./run-data.ts";

type Column = [title: string, name: string, show: (value: number) => string];

const MOST_ROWS = 30;
const MOST_PARTS = 8;

const REPLIES: Column[] = [
  ["Reward", "reward", score],
  ["Accuracy", "accuracy", share],
];
const SCORES: Record<string, string> = {
  greedy: "Greedy",
  majority: "Majority",
  overHalf: "Over half right",
  allRight: "All right",
};

export function stepTable({ metrics }: RunData): Block[] {
  return table(
    "Steps",
    metrics,
    (row) => whole(at(metrics.column("step"), row)),
    [
      ...REPLIES,
      ["Loss", "loss", precise],
      ["KL", "kl", precise],
      ["Gradient norm", "gradNorm", precise],
      ["Flat groups", "flatShare", share],
      ["Tokens", "replyTokens", whole],
      ["Seconds", "seconds", precise],
      ["Memory", "peakMemoryBytes", size],
    ],
  );
}

export function evaluationTable({ evals, hasBaseline }: RunData): Block[] {
  // With one reply to each prompt, all scores but the greedy one are its accuracy.
  const several = evals.values("repliesPerPrompt").some((count) => count > 1);
  const scores = evals.names.flatMap((column): Column[] => {
    const [, name = "accuracy"] = /^scores\/(.+)\/value$/.exec(column) ?? [];
    const isNews = name === "greedy" || (several && name !== "accuracy");
    return isNews ? [[SCORES[name] ?? name, column, share]] : [];
  });
  const label = (row: number): string =>
    (hasBaseline && ["before SFT", "after SFT"][row]) ||
    whole(at(evals.column("step"), row));
  return table("Evaluations", evals, label, [
    ...REPLIES,
    ["95% from", "scores/accuracy/low", share],
    ["to", "scores/accuracy/high", share],
    ...scores,
    ...parts(evals),
    ["Cut off", "cutOffShare", share],
    ["Prompts", "prompts", whole],
  ]);
}

/** The means over the replies of each pass, for a job whose length is in passes. */
export function passTable({ job, metrics }: RunData): Block[] {
  if (job.data.passes === null) return [];
  const columns = [...REPLIES, ...parts(metrics)];
  const [done, replies] = [metrics.column("passes"), metrics.column("replies")];
  const passes: number[][] = [];
  for (const row of range(metrics.rows)) {
    // A step belongs to the pass in which it began.
    const pass = Math.floor(done[row - 1] ?? 0);
    passes[pass] ??= [];
    passes[pass].push(row);
  }
  const means = new LogTable();
  passes.forEach((rows, index) => {
    const mean = (values: readonly number[]): number => {
      let [total, count] = [0, 0];
      for (const row of rows.filter((row) => Number.isFinite(values[row]))) {
        total += at(values, row) * at(replies, row);
        count += at(replies, row);
      }
      return total / count;
    };
    const entries = columns.map(([, name]) => [
      name,
      mean(metrics.column(name)),
    ]);
    means.add({
      ...Object.fromEntries(entries),
      pass: index + 1,
      steps: rows.length,
    });
  });
  const label = (row: number): string => whole(at(means.column("pass"), row));
  return table(
    "Passes over the data",
    means,
    label,
    [["Steps", "steps", whole], ...columns],
    "Pass",
  );
}

function parts({ names }: LogTable): Column[] {
  const prefix = "rewardParts/";
  const found = names.filter((name) => name.startsWith(prefix));
  if (found.length < 2) return [];
  return found
    .slice(0, MOST_PARTS)
    .map((name) => [name.slice(prefix.length), name, score]);
}

function table(
  title: string,
  log: LogTable,
  label: (row: number) => string,
  all: Column[],
  corner = "Step",
): Block[] {
  if (log.rows === 0) return [];
  const columns = all.filter(([, name]) =>
    log.column(name).some(Number.isFinite),
  );
  const count = Math.min(log.rows, MOST_ROWS);
  const rows = range(count).map((index) => {
    const row = Math.round((index * (log.rows - 1)) / Math.max(1, count - 1));
    const cells = columns.map(([, name, show]) => {
      const value = at(log.column(name), row);
      return Number.isFinite(value) ? show(value) : "";
    });
    return [label(row), ...cells];
  });
  const head = [corner, ...columns.map(([title]) => title)];
  const text =
    count < log.rows
      ? `${title}: ${count} of ${whole(log.rows)}, evenly spaced`
      : title;
  return [
    { type: "heading", level: 3, text },
    { type: "table", head, rows, numeric: true },
  ];
}
