/** Streams a data file's rows through the reader that its extension names. */

import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, extname } from "node:path";
import { InputError } from "../errors.ts";
import { readJsonLines } from "./json-lines.ts";
import { unreadable } from "./lines.ts";

/** A row as its source has it, before a prompt and a gold are picked out. */
export interface RawRow {
  columns: Record<string, unknown>;
  place: string;
}

interface Format {
  name: string;
  extensions: string[];
  /** Absent for a format that is only recognised, to be refused by name. */
  read?(bytes: AsyncIterable<Uint8Array>, name: string): AsyncIterable<RawRow>;
}

/** A job holds its rows in memory. */
const MAX_BYTES = 2 ** 29;

/** Also the format of any extension that is not listed. */
const JSON_LINES: Format = {
  name: "JSON Lines",
  extensions: [".jsonl", ".ndjson", ".json"],
  read: readJsonLines,
};

const FORMATS: Format[] = [
  JSON_LINES,
  { name: "CSV", extensions: [".csv"] },
  { name: "TSV", extensions: [".tsv"] },
  { name: "Parquet", extensions: [".parquet"] },
  { name: "Arrow", extensions: [".arrow"] },
  { name: "spreadsheet", extensions: [".xlsx", ".xls", ".ods"] },
  { name: "compressed", extensions: [".gz", ".zip", ".zst", ".bz2", ".xz"] },
];

export async function* readRows(path: string): AsyncGenerator<RawRow> {
  const name = basename(path);
  const extension = extname(path).toLowerCase();
  const format =
    FORMATS.find(({ extensions }) => extensions.includes(extension)) ??
    JSON_LINES;
  if (!format.read) {
    throw new InputError(
      `${name}: ${format.name} files are not supported. Save the rows as plain JSON Lines, one {"prompt": ..., "gold": ...} on each line.`,
    );
  }
  try {
    if ((await stat(path)).size > MAX_BYTES) {
      throw new InputError(
        `${name}: the file is over the limit of ${MAX_BYTES / 2 ** 20} MiB. Train on a part of it.`,
      );
    }
    yield* format.read(createReadStream(path), name);
  } catch (error) {
    throw unreadable(path, error);
  }
}
