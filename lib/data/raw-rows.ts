/** A source's rows as it has them, and the converter that it names. */

import { basename } from "node:path";
import { CONVERTERS } from "../../recipes/converters.ts";
import { InputError, messageOf } from "../errors.ts";
import { knownColumns } from "./columns.ts";
import { readFileRows } from "./formats/file.ts";
import type { RawRow } from "./formats/format.ts";
import { generatedRows } from "./generators.ts";
import { hubRows } from "./hub/set.ts";
import type { Reading } from "./reading.ts";
import type { SingleSource } from "./source.ts";
import { printable } from "./values.ts";

export function rawRows(
  source: SingleSource,
  reading: Reading,
): AsyncIterable<RawRow> {
  const known = knownColumns(reading.fields);
  switch (source.type) {
    case "file": {
      const name = basename(source.path);
      return readFileRows(source.path, { name, knownColumns: known });
    }
    case "hub":
      return hubRows(source, { ...reading, knownColumns: known });
    case "generator":
      return generatedRows(source, reading);
  }
}

export async function converterOf(
  { convert: name }: SingleSource,
  system: string | null,
): Promise<(raw: RawRow) => RawRow | null> {
  const convert = name === undefined ? null : await CONVERTERS[name]?.();
  if (!convert) return (raw) => raw;
  return ({ columns: given, place }) => {
    try {
      const columns = convert(given, { system });
      return columns && { columns, place };
    } catch (error) {
      const cause = printable(messageOf(error));
      throw new InputError(
        `${place}: ${name} cannot convert the row: ${cause}`,
      );
    }
  };
}
