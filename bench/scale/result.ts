/** What each part of the benchmark gives, and the units that they share. */

import type { Target } from "../part.ts";
import { table } from "../report.ts";

export interface Result {
  /** Markdown: tables, and lines that say what they hold. */
  blocks: string[];
  targets: Target[];
}

export type Row<Column> = [label: string, cell: (column: Column) => string];

/** The first row is the header. */
export function tableOf<Column>(
  columns: Column[],
  rows: Row<Column>[],
): string {
  return table(rows.map(([label, cell]) => [label, ...columns.map(cell)]));
}

export function grouped(value: number): string {
  return Math.round(value).toLocaleString("en");
}

export function megabytes(bytes: number): string {
  return `${grouped(bytes / 1e6)} MB`;
}

export function gigabytes(bytes: number): string {
  return `${(bytes / 1e9).toFixed(bytes < 1e10 ? 2 : 1)} GB`;
}

/** For a ratio whose bound is itself measured. */
export function rounded(ratio: number): number {
  return Number(ratio.toFixed(2));
}
