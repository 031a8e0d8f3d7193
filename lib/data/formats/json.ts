/** JSON Lines, and JSON: a list of rows, rows in a row, or one object of them all. */

import { InputError } from "../../errors.ts";
import type { Columns } from "../define.ts";
import { MAX_ROW_LENGTH, rowTooLong } from "../limits.ts";
import { isMapping, show } from "../values.ts";
import type { RawRow, TextFile } from "./format.ts";
import { type Fragment, JsonSplitter } from "./json-splitter.ts";
import { parseJson } from "./json-values.ts";

const LINES = "JSON Lines has one whole {...} object on each line.";
const LIST = "The file should be a list of {...} objects.";

export function readJsonLines(file: TextFile): AsyncIterable<RawRow> {
  // A list or an indented object is JSON, whatever the file is called.
  return /^\s*(\[|\{\s*\n)/.test(file.head) ? readJson(file) : readLines(file);
}

async function* readLines({ name, pieces }: TextFile): AsyncGenerator<RawRow> {
  let number = 1;
  let pending = "";
  const place = (): string => `${name}, line ${number}`;
  for await (const piece of pieces) {
    const lines = piece.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    for (const line of lines) {
      if (line.trim() !== "") yield lineRow(line, place());
      number++;
    }
    if (pending.length > MAX_ROW_LENGTH) throw rowTooLong(place());
  }
  if (pending.trim() !== "") yield lineRow(pending, place());
}

function lineRow(line: string, place: string): RawRow {
  // Trimming also takes the marks of files that were joined end to end.
  const text = line.trim();
  if (text.startsWith("[")) {
    throw new InputError(`${place}: this is a JSON array. ${LINES}`);
  }
  return rowOf(parseJson(text, place, LINES), place, LINES);
}

export async function* readJson(file: TextFile): AsyncGenerator<RawRow> {
  const splitter = new JsonSplitter(file.name);
  // A first object may be the only one, and hold the rows. So it waits.
  let first: RawRow | undefined;
  let count = 0;
  function* rowsOf(fragments: Iterable<Fragment>): Generator<RawRow> {
    for (const { text, place, listed } of fragments) {
      const row = rowOf(parseJson(text, place, LIST), place, LIST);
      if (first) yield first;
      first = count++ === 0 && !listed ? row : undefined;
      if (!first) yield row;
    }
  }
  for await (const piece of file.pieces) yield* rowsOf(splitter.push(piece));
  yield* rowsOf(splitter.end());
  if (!first) return;
  const held = rowsWithin(first.columns, file.knownColumns);
  if (!held) yield first;
  for (const [index, value] of held?.entries() ?? []) {
    yield rowOf(value, `${file.name}, row ${index + 1}`, LIST);
  }
}

function rowOf(value: unknown, place: string, layout: string): RawRow {
  if (isMapping(value)) return { columns: value, place };
  throw new InputError(`${place}: ${show(value)} is not a row. ${layout}`);
}

/** The rows of the layouts that pandas and `datasets` write, or null for a row. */
function rowsWithin(
  whole: Columns,
  knownColumns: ReadonlySet<string>,
): unknown[] | null {
  const { columns, data } = whole;
  if (isListOfNames(columns) && Array.isArray(data)) {
    return data.map((cells) =>
      Array.isArray(cells) ? zipped(columns, cells) : cells,
    );
  }
  const names = Object.keys(whole);
  const values = Object.values(whole);
  const isKnown = (name: string): boolean =>
    knownColumns.has(name.trim().toLowerCase());
  if (!names.some(isKnown)) {
    const lists = values.filter(isListOfRows);
    if (lists.length === 1) return lists[0] ?? null;
    if (values.length > 1 && values.every(isMapping)) {
      if (values.every((row) => Object.keys(row).some(isKnown))) return values;
    }
  }
  const cells = values.map(columnOf);
  const [first] = cells;
  if (!first || cells.some((list) => list?.length !== first.length))
    return null;
  return first.map((_, row) =>
    zipped(
      names,
      cells.map((list) => list?.[row]),
    ),
  );
}

function isListOfNames(value: unknown): value is (string | number)[] {
  return (
    Array.isArray(value) &&
    value.every((name) => /^(string|number)$/.test(typeof name))
  );
}

function isListOfRows(value: unknown): value is Columns[] {
  return Array.isArray(value) && value.length > 0 && value.every(isMapping);
}

/** A column's cells, from a list or from a mapping by row number. */
function columnOf(value: unknown): unknown[] | null {
  if (Array.isArray(value)) {
    return isMapping(value[0]) && "role" in value[0] ? null : value;
  }
  const numbered =
    isMapping(value) && Object.keys(value).every((key) => /^\d+$/.test(key));
  return numbered ? Object.values(value) : null;
}

function zipped(names: unknown[], cells: unknown[]): Columns {
  return Object.fromEntries(
    names.map((name, index) => [name, cells[index] ?? null]),
  );
}
