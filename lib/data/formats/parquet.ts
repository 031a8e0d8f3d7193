/**
 * Parquet, a few rows at a time. The library's own reader decodes a whole row
 * group, and writers put a million rows in one, so its parts are used instead.
 */

import {
  parquetMetadata,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from "hyparquet";
import { assembleColumn } from "hyparquet/src/assemble.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { getSchemaPath, isFlatColumn } from "hyparquet/src/schema.js";
import { InputError } from "../../errors.ts";
import type { Columns } from "../define.ts";
import { MAX_NESTING, rowTooDeep } from "../limits.ts";
import type { Bytes } from "../scratch.ts";
import { causeOf } from "../values.ts";
import type { RawRow } from "./format.ts";
import { Leaf } from "./parquet-leaf.ts";

const BATCH_ROWS = 256;
const MAX_FOOTER_BYTES = 2 ** 27;

export function* readParquet(bytes: Bytes, name: string): Generator<RawRow> {
  let count = 0;
  try {
    const metadata = parquetMetadata(footerOf(bytes));
    const tree = parquetSchema(metadata);
    for (const group of metadata.row_groups) {
      const leaves = group.columns.map(({ meta_data: chunk }) => {
        if (!chunk) throw new Error("a column has no metadata");
        if (chunk.path_in_schema.length > MAX_NESTING) throw rowTooDeep(name);
        const path = getSchemaPath(metadata.schema, chunk.path_in_schema);
        return new Leaf(bytes, chunk, path);
      });
      for (const columns of rowsOf(group, tree, leaves)) {
        yield { columns, place: `${name}, row ${++count}` };
      }
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    const cause = causeOf(error, "it is damaged");
    const where = count > 0 ? ` after row ${count}` : "";
    throw new InputError(
      `${name} cannot be read as Parquet${where} (${cause}). Copy it again, or save it as JSON Lines.`,
    );
  }
}

function footerOf(bytes: Bytes): ArrayBuffer {
  const tail = bytes.read(Math.max(0, bytes.size - 8), bytes.size);
  if (tail.toString("latin1", 4) !== "PAR1") {
    throw new Error("it has no footer, so it may be cut short");
  }
  const length = tail.readUInt32LE() + tail.length;
  if (length > Math.min(bytes.size, MAX_FOOTER_BYTES)) {
    throw new Error(`its footer claims ${length} bytes`);
  }
  return new Uint8Array(bytes.read(bytes.size - length, bytes.size)).buffer;
}

function* rowsOf(
  group: RowGroup,
  tree: SchemaTree,
  leaves: Leaf[],
): Generator<Columns> {
  for (let left = Number(group.num_rows); left > 0; left -= BATCH_ROWS) {
    const count = Math.min(left, BATCH_ROWS);
    const parts = new Map(leaves.map((leaf) => [leaf.path, leaf.take(count)]));
    const columns = tree.children.map((column) => {
      const { name } = column.element;
      const values = isFlatColumn([tree, column])
        ? parts.get(name)?.data[0]
        : assembleColumn(column, parts, DEFAULT_PARSERS, 0, count);
      return { name, values };
    });
    for (let row = 0; row < count; row++) {
      yield Object.fromEntries(
        columns.map(({ name, values }) => [name, values?.[row] ?? null]),
      );
    }
  }
}
