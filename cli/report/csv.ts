/** CSV in which a spreadsheet finds numbers and text, and never a formula. */

import { FIGURES, figureOf, type Value } from "./figures.ts";
import type { RunData } from "./run-data.ts";

/** Without it, Excel reads UTF-8 as the system's own encoding. */
const BOM = "\uFEFF";
const ROWS_AT_ONCE = 1000;

/** A row for each run. */
export function runsCsv(runs: RunData[]): string {
  const rows = runs.map((run) =>
    row([run.name, ...FIGURES.map((figure) => figureOf(run, figure))]),
  );
  return BOM + row(["run", ...FIGURES.map(({ key }) => key)]) + rows.join("");
}

/** A row for each line of each run's log, in pieces. */
export function* logCsv(
  runs: RunData[],
  log: "metrics" | "evals" | "sft",
): Generator<string> {
  const names = [
    ...new Set(["step", ...runs.flatMap((run) => run[log].names)]),
  ];
  yield BOM + row(["run", ...names]);
  for (const run of runs) {
    const columns = names.map((name) => run[log].column(name));
    const first = cell(run.name);
    let text = "";
    for (let index = 0; index < run[log].rows; index++) {
      text += `${first},${columns.map((column) => cell(column[index] ?? null)).join(",")}\r\n`;
      if (index % ROWS_AT_ONCE !== 0) continue;
      yield text;
      text = "";
    }
    yield text;
  }
}

function row(values: Value[]): string {
  return `${values.map(cell).join(",")}\r\n`;
}

function cell(value: Value): string {
  if (typeof value !== "string")
    return Number.isFinite(value) ? String(value) : "";
  // Where a list is split at semicolons or tabs, a cell may begin after one too.
  const text = value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;\s]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
