/** CSV and TSV. A cell stays text, so a gold keeps its digits and its zeros. */

import { finished } from "node:stream/promises";
import { CsvError, type Options, Parser } from "csv-parse";
import { parse } from "csv-parse/sync";
import { InputError, messageOf } from "../../errors.ts";
import type { Columns } from "../define.ts";
import { MAX_ROW_LENGTH, rowTooLong } from "../limits.ts";
import { lineFeedsIn } from "../lines.ts";
import { printable, show } from "../values.ts";
import type { RawRow, TextFile } from "./format.ts";
import { parseJson } from "./json-values.ts";
import { type Dialect, dialectOf, LENIENT } from "./table-dialect.ts";

const QUOTING =
  'Put a cell that holds a delimiter, a quote or a line break in quotes, and write each " in it as "".';

interface Cells {
  cells: string[];
  place: string;
}

export async function* readTable(file: TextFile): AsyncGenerator<RawRow> {
  const dialect = dialectOf(file);
  const { delimiter } = dialect;
  let header: string[] | undefined;
  let above = dialect.above;
  for await (const records of recordsOf(file, dialect)) {
    for (const record of records) {
      if (above-- > 0 || record.cells.every(isBlank)) continue;
      if (!header) {
        header = headerOf(record);
      } else if (!repeats(header, record.cells)) {
        const { place } = record;
        yield { columns: columnsOf(record, header), place, delimiter };
      }
    }
  }
}

/** In batches. Those before a fault come first, so a limit may stop short of it. */
async function* recordsOf(
  { name, pieces }: TextFile,
  { delimiter, padded }: Dialect,
): AsyncGenerator<Cells[]> {
  const options = { ...LENIENT, delimiter, ltrim: padded };
  const records: Cells[] = [];
  let line = 1;
  const place = (): string => `${name}, line ${line}`;
  const take = ({ record, raw }: { record: string[]; raw: string }): null => {
    // Under lenient quoting, a stray quote takes in the rows up to the next one.
    if (record.some((cell) => cell.startsWith('"') && cell.includes("\n"))) {
      parse(raw, { ...options, relax_quotes: false });
    }
    records.push({ cells: record, place: place() });
    line += 1 + record.reduce((feeds, cell) => feeds + lineFeedsIn(cell), 0);
    return null;
  };
  const parser = new Parser({
    ...options,
    raw: true,
    max_record_size: MAX_ROW_LENGTH,
    // The library's types do not know that `raw` wraps each record.
    on_record: take as unknown as Options["on_record"],
  });
  const ending = finished(parser.resume()).catch((error: unknown) => error);
  for await (const piece of pieces) {
    const failed = await new Promise((done) => parser.write(piece, done));
    yield records.splice(0);
    if (failed) break;
  }
  parser.end();
  const fault = await ending;
  yield records;
  if (fault) throw explained(fault, place());
}

function explained(fault: unknown, place: string): InputError {
  const code = fault instanceof CsvError ? fault.code : "";
  if (code === "CSV_MAX_RECORD_SIZE") return rowTooLong(place, ` ${QUOTING}`);
  const cause = code.includes("QUOTE")
    ? "a quote opens a cell here, and no quote ends it"
    : printable(messageOf(fault).slice(0, 200));
  return new InputError(`${place}: ${cause}. ${QUOTING}`);
}

function headerOf({ cells, place }: Cells): string[] {
  const names = cells.map((cell) => cell.trim());
  const seen = new Set<string>();
  for (const name of names.filter(Boolean)) {
    if (seen.has(name)) {
      throw new InputError(
        `${place}: the header has two columns named ${show(name)}. Rename one.`,
      );
    }
    seen.add(name);
  }
  return names;
}

/** Files that were joined end to end have their headers in the middle. */
function repeats(header: string[], cells: string[]): boolean {
  return header.every((name, index) => name === (cells[index] ?? "").trim());
}

function columnsOf({ cells, place }: Cells, header: string[]): Columns {
  const filled = cells.findLastIndex((cell) => !isBlank(cell)) + 1;
  const named = header.findLastIndex(Boolean) + 1;
  if (filled > named) {
    throw new InputError(
      `${place}: the row has ${filled} cells, but the header has ${named}. ${QUOTING}`,
    );
  }
  // A column with no name is an index, or a spreadsheet's margin.
  return Object.fromEntries(
    header.flatMap((name, index) =>
      name ? [[name, cellValue(cells[index] ?? "", place)]] : [],
    ),
  );
}

function cellValue(cell: string, place: string): unknown {
  if (!/^\s*\[\s*\{\s*["'](role|content)["']\s*:/.test(cell)) {
    // Spaces around one line are a slip. Those around several may indent code.
    return cell.includes("\n") ? cell : cell.trim();
  }
  const advice = "Write a cell of messages with json.dumps, or use JSON Lines.";
  return parseJson(cell, place, advice);
}

function isBlank(cell: string): boolean {
  return cell.trim() === "";
}
