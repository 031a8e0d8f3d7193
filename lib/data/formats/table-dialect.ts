/** Finds a table's delimiter, and its header under any title. */

import { parse } from "csv-parse/sync";
import type { TextFile } from "./format.ts";

export interface Dialect {
  delimiter: string;
  /** Whether spaces follow the delimiters, as in a file that was typed. */
  padded: boolean;
  /** How many records are above the header, blank ones included. */
  above: number;
}

const DELIMITERS = [",", "\t", ";", "|"];
/** How far down the header may be, in records. */
const SEARCHED = 50;

export const LENIENT = {
  record_delimiter: "\n",
  relax_column_count: true,
  relax_quotes: true,
};

/** The header has the most names that we know, or else is the first full row. */
export function dialectOf({ head, knownColumns }: TextFile): Dialect {
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const records = firstRecords(head, delimiter);
    return records.map((cells, above) => {
      const names = cells.map((cell) =>
        cell.replace(/^\s*"|"\s*$/g, "").trim(),
      );
      const known = names.filter((name) =>
        knownColumns.has(name.toLowerCase()),
      );
      const filled = names.filter(Boolean).length;
      const padded = cells.length > 1 && cells.slice(1).every(isPadded);
      // A delimiter that parts one sentence does not part the rows around it.
      const alike = records.filter(({ length }) => length === cells.length);
      const isTable =
        filled > 1 && 2 * alike.length > records.filter(hasText).length;
      // An index has no name.
      const isFull = filled > 0 && filled >= cells.length - 1;
      const rank = [new Set(known).size, +isTable, alike.length, +isFull];
      return { rank, dialect: { delimiter, padded, above } };
    });
  });
  const [best] = candidates.sort((a, b) => compare(b.rank, a.rank));
  return best?.dialect ?? { delimiter: ",", padded: false, above: 0 };
}

function firstRecords(head: string, delimiter: string): string[][] {
  const records: string[][] = [];
  const on_record = (record: string[]): null => {
    records.push(record);
    return null;
  };
  try {
    parse(head, { ...LENIENT, delimiter, to: SEARCHED, on_record });
  } catch {
    // The head may end within a quote. A real fault is met when the file is read.
  }
  return records;
}

function hasText(cells: string[]): boolean {
  return cells.some(Boolean);
}

function isPadded(cell: string): boolean {
  return cell.startsWith(" ");
}

function compare(a: number[], b: number[]): number {
  return a.map((value, index) => value - (b[index] ?? 0)).find(Boolean) ?? 0;
}
