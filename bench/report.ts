/** Tables in Markdown that reads in a terminal. */

import { at } from "../lib/arrays.ts";
import { isMet, type Target } from "./part.ts";

/** The first row is the header, and the first column holds labels. */
export function table(rows: string[][]): string {
  const widths = at(rows, 0).map((_, column) =>
    Math.max(...rows.map((row) => at(row, column).length)),
  );
  const rule = widths.map((width, column) =>
    (column === 0 ? "" : ":").padStart(width, "-"),
  );
  const pad = (cell: string, column: number): string =>
    cell[column === 0 ? "padEnd" : "padStart"](at(widths, column));
  return rows
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map(pad).join(" | ")} |`)
    .join("\n");
}

export function targetTable(targets: Target[]): string {
  return table([
    ["Ratio", "Measured", "Target", ""],
    ...targets.map((target) => [
      target.name,
      target.ratio.toFixed(2),
      "least" in target ? `${target.least} or more` : `${target.most} or less`,
      isMet(target) ? "met" : "MISSED",
    ]),
  ]);
}
